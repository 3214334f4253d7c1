// Makes names unique by numbering the repeated ones.
#pragma once

#include "support/error.h"

#include "llvm/ADT/StringMap.h"

namespace skerry {

/// Hands out "name", "name1", "name2", ..., with `separator` before the number.
class UniqueNames {
public:
  UniqueNames() = default;
  explicit UniqueNames(StringRef separator) : separator(separator) {}

  /// Whether `name` was still free.
  bool reserve(StringRef name) { return nextNumber.try_emplace(name, 1).second; }

  std::string claim(StringRef stem) {
    std::string name = stem.str();
    while (!reserve(name))
      name = (stem + separator + Twine(nextNumber[stem]++)).str();
    return name;
  }

private:
  StringRef separator;
  llvm::StringMap<unsigned> nextNumber;
};

} // namespace skerry
