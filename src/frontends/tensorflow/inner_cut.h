// Cuts a model at tensors that only inlining brings into its signatures.
#pragma once

#include "dialects/ir.h"
#include "frontends/selection.h"

namespace skerry {

struct InnerCut {
  using NameTest = function_ref<bool(StringRef)>;

  /// What `selection` asks for that importing cannot do.
  static InnerCut select(const Selection &selection, NameTest isInnerInput, NameTest isInnerOutput);

  std::vector<InputChoice> inputs;  // that take the place of inner tensors
  std::vector<std::string> outputs; // keys and inner tensors; empty keeps the signatures' own

  bool empty() const { return inputs.empty() && outputs.empty(); }
};

/// Each signature takes those of the names that it has, and loses what it no longer needs. Calls
/// must have been inlined.
Error applyCut(ModuleOp module, const InnerCut &cut);

} // namespace skerry
