#include "dialects/tf_executor/islands.h"

#include "dialects/tf/ops.h"

#include "mlir/Transforms/RegionUtils.h"

namespace skerry::tf_executor {

Operation *getWrappedOp(IslandOp island) {
  Operation &first = island.getBody()->front(), &yield = island.getBody()->back();
  return first.getNextNode() == &yield && llvm::equal(first.getResults(), yield.getOperands())
             ? &first
             : nullptr;
}

GraphOp getSoleGraph(FuncOp function) {
  if (!function.getBody().hasOneBlock() || !llvm::hasNItems(function.front(), 2))
    return nullptr;
  return dyn_cast<GraphOp>(function.front().front());
}

LogicalResult verifyOneOpPerIsland(FuncOp function) {
  GraphOp graph = getSoleGraph(function);
  if (!graph) {
    Operation *first = function.isExternal() ? nullptr : &function.front().front();
    return (first && !isa<GraphOp>(first) ? first : function.getOperation())
        ->emitError("the function is not a single tf_executor.graph\nRun "
                    "-tf-functional-to-executor-conversion first.");
  }
  for (IslandOp island : graph.getOps<IslandOp>())
    if (!getWrappedOp(island))
      return island.emitError(
          "the island does not wrap exactly one op\nRun -tf-executor-break-up-islands first.");
  return success();
}

SmallVector<Value> getInputs(Operation *node) {
  SmallVector<Value> inputs(node->getOperands());
  visitUsedValuesDefinedAbove(node->getRegions(),
                              [&](OpOperand *use) { inputs.push_back(use->get()); });
  return inputs;
}

void addControlInputs(Operation *node, ValueRange controls) {
  llvm::SmallDenseSet<Operation *> awaited;
  for (Value operand : node->getOperands())
    awaited.insert(operand.getDefiningOp());
  SmallVector<Value> added;
  for (Value control : controls)
    if (awaited.insert(control.getDefiningOp()).second)
      added.push_back(control);
  node->insertOperands(node->getNumOperands(), added);
}

IslandOp moveToIsland(OpBuilder &builder, Operation *op, ValueRange controls) {
  op->remove();
  auto island = cast<IslandOp>(wrapInIsland(builder, op, controls));
  for (auto [inner, outer] : llvm::zip(op->getResults(), island.getOutputs()))
    inner.replaceAllUsesExcept(outer, op->getNextNode());
  return island;
}

Value joinControls(OpBuilder &builder, Location location, ValueRange controls) {
  OpBuilder detached(builder.getContext());
  return getControl(
      wrapInIsland(builder, tf::create<tf::NoOp>(detached, location, {}, {}), controls));
}

void prune(GraphOp graph, ArrayRef<Operation *> roots) {
  Block *nodes = graph.getBody();
  DenseSet<Operation *> needed;
  SmallVector<Operation *> pending(roots);
  pending.push_back(nodes->getTerminator());
  while (!pending.empty()) {
    Operation *node = pending.pop_back_val();
    if (!node || node->getBlock() != nodes || !needed.insert(node).second)
      continue;
    for (Value input : getInputs(node))
      pending.push_back(input.getDefiningOp());
    if (auto source = dyn_cast<NextIterationSourceOp>(node))
      llvm::append_range(pending, source.getToken().getUsers());
  }
  for (Operation &node : llvm::make_early_inc_range(*nodes)) {
    if (!needed.contains(&node)) {
      node.dropAllUses();
      node.erase();
    }
  }
}

} // namespace skerry::tf_executor
