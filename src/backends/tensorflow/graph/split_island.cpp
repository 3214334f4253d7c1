#include "backends/tensorflow/graph/split_island.h"

#include "dialects/tf/ops.h"

namespace skerry::tensorflow {

using namespace tf_executor;

void fillIfEmpty(IslandOp island) {
  Operation *yield = island.getBody()->getTerminator();
  if (yield->getPrevNode())
    return;
  const OpSpec &spec = yield->getNumOperands() == 0   ? tf::NoOp::spec()
                       : yield->getNumOperands() == 1 ? tf::IdentityOp::spec()
                                                      : tf::IdentityNOp::spec();
  OperationState state(island.getLoc(), spec.nameIn(island.getContext()), yield->getOperands(),
                       yield->getOperandTypes());
  yield->setOperands(OpBuilder(yield).create(state)->getResults());
}

void splitIsland(IslandOp island) {
  fillIfEmpty(island);
  if (getWrappedOp(island))
    return;
  OpBuilder builder(island);
  SmallVector<Value> controls;
  for (Operation &op : llvm::make_early_inc_range(island.getBody()->without_terminator()))
    controls.push_back(moveToIsland(builder, &op, island.getControlInputs()).getControl());
  island.getOutputs().replaceAllUsesWith(island.getBody()->back().getOperands());
  if (!island.getControl().use_empty())
    island.getControl().replaceAllUsesWith(joinControls(builder, island.getLoc(), controls));
  island.erase();
}

LogicalResult forEachGraph(ModuleOp module, function_ref<LogicalResult(GraphOp)> action) {
  for (FuncOp function : module.getOps<FuncOp>()) {
    if (function.isExternal())
      continue;
    GraphOp graph = getSoleGraph(function);
    if (!graph)
      return verifyOneOpPerIsland(function);
    if (failed(action(graph)))
      return failure();
  }
  return success();
}

} // namespace skerry::tensorflow
