// Replaces an op at which a pass fails by a placeholder that no pass knows. The passes can then run
// to their end, and find the obstacles behind that op too.
#pragma once

#include "dialects/ir.h"

#include "llvm/ADT/StringSet.h"

namespace skerry::legalize {

/// Replaces each op at one of `locations` by a stand-in.
void replaceByStandIns(ModuleOp module, const DenseSet<Location> &locations);

/// The stand-ins of a lowered module, and the ops that stayed because they share a list, a table or
/// a variable with one.
class StandInEffects {
public:
  explicit StandInEffects(ModuleOp module);
  bool contains(Operation *op) const;

private:
  bool isAffected(Value handle) const;

  DenseSet<Value> handles;
  llvm::StringSet<> resources; // by name
};

} // namespace skerry::legalize
