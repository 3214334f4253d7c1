#include "api/removed_checks.h"

#include "dialects/node_names.h"
#include "dialects/tf/ops.h"

namespace skerry {

static bool isCheck(Operation *op) {
  return isa<tf::AssertOp, tf::CheckNumericsOp, tf::CheckNumericsV2Op>(op);
}

/// Inlining adds the place of the call.
static Location withoutCallers(Location location) {
  while (auto call = dyn_cast<CallSiteLoc>(location))
    location = call.getCallee();
  return location;
}

CheckTracker::CheckTracker(ModuleOp module) {
  module.walk([&](Operation *op) {
    if (isCheck(op))
      checks.emplace_back(op->getName().stripDialect(), withoutCallers(op->getLoc()));
  });
}

std::vector<RemovedCheck> CheckTracker::findRemoved(ModuleOp module) const {
  std::vector<RemovedCheck> removed;
  if (checks.empty())
    return removed;
  CheckTracker kept(module);
  DenseSet<Location> skipped(llvm::from_range, llvm::make_second_range(kept.checks));
  for (auto [type, location] : checks) {
    StringRef node = getNodeName(location);
    if (skipped.insert(location).second) // signatures may share a node
      removed.push_back({type.str(), node.empty() ? describePlace(location) : node.str()});
  }
  return removed;
}

} // namespace skerry
