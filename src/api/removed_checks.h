// The checks that a model makes as it runs, and that its conversion does not.
#pragma once

#include "api/convert.h"
#include "dialects/ir.h"

namespace skerry {

class CheckTracker {
public:
  /// Notes the `Assert` and `CheckNumerics` nodes of `module`, as it was imported.
  explicit CheckTracker(ModuleOp module);

  /// Those that `module` has no more.
  std::vector<RemovedCheck> findRemoved(ModuleOp module) const;

private:
  std::vector<std::pair<StringRef, Location>> checks; // each with its op's type
};

} // namespace skerry
