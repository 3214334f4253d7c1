// Parses the pass options that say how each custom op is quantized.
#pragma once

#include "dialects/ir.h"

#include "llvm/ADT/StringMap.h"

namespace skerry::quantize {

/// A pass option that says something of each custom op, as in "Lookup=1,Mix=2-3".
class CustomOpSettings {
public:
  explicit CustomOpSettings(StringRef option);

  /// The operands that are listed for `op`, as in "2-3".
  SmallVector<unsigned> findOperands(Operation *op) const;
  /// Whether `op` is listed with `word`.
  bool is(Operation *op, StringRef word) const { return find(op) == word; }

private:
  StringRef find(Operation *op) const;

  llvm::StringMap<std::string> settings;
};

} // namespace skerry::quantize
