#include "analysis/resource_uses.h"

#include "dialects/tf/ops.h"

namespace skerry {

static bool onlyReads(Operation *op) {
  for (Operation *parent = op->getParentOp(); parent; parent = parent->getParentOp())
    if (!parent->isRegistered())
      return false; // there is no telling what it does with the handles in its regions
  return isa<tf::ReadVariableOp, tf::ResourceGatherOp, tf::ResourceGatherNdOp, tf::VariableShapeOp,
             tf::VarIsInitializedOp>(op);
}

ResourceUses::ResourceUses(ArrayRef<Value> handles, const HandleFlow &flow)
    : aliases(flow.reach(handles)) {
  for (auto [index, alias] : llvm::enumerate(aliases)) {
    isShared |= index >= handles.size() && flow.isGivenByUnknownCaller(alias);
    for (OpOperand *source : flow.sourcesOf(alias))
      isShared |= !aliases.contains(source->get());

    for (OpOperand &use : alias.getUses()) {
      Operation *user = use.getOwner();
      bool escapes =
          isa<func::ReturnOp>(user) && flow.hasUnknownCallers(cast<FuncOp>(user->getParentOp()));
      if (escapes || flow.targetsOf(use).empty())
        (onlyReads(user) ? reads : writes).push_back(user);
    }
  }
}

} // namespace skerry
