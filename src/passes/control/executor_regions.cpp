#include "passes/control/executor_regions.h"

#include "dialects/tf/ops.h"

#include "mlir/Transforms/RegionUtils.h"

namespace skerry::control {

using namespace tf_executor;

Type getCarriedType(Type type) {
  return UnrankedTensorType::get(
      toElementType(type.getContext(), toDType(type).value_or(DType::Variant)));
}

SmallVector<Value> getInputs(Operation *node) {
  SmallVector<Value> inputs(node->getOperands());
  visitUsedValuesDefinedAbove(node->getRegions(),
                              [&](OpOperand *use) { inputs.push_back(use->get()); });
  return inputs;
}

Operation *replaceByCopy(Operation *node, Value value) {
  OpBuilder builder(node), detached(node->getContext());
  bool isRef = isa<tf_type::RefType>(getElementTypeOrSelf(value));
  Operation *copy =
      isRef ? tf::create<tf::RefIdentityOp>(detached, node->getLoc(), value.getType(), value)
                  .getOperation()
            : tf::create<tf::IdentityOp>(detached, node->getLoc(), value.getType(), value)
                  .getOperation();
  Operation *island =
      wrapInIsland(builder, copy, node->getOperands().drop_front(getDataOperands(node).size()));
  for (Value result : node->getResults())
    result.replaceAllUsesWith(island->getResult(isControl(result)));
  node->erase();
  return island;
}

GraphOp createGraph(Region &region, ValueRange results, ValueRange controls) {
  OpBuilder builder = OpBuilder::atBlockEnd(&region.front());
  Location location = region.getLoc();
  auto graph =
      GraphOp::create(builder, location, llvm::map_to_vector(results.getTypes(), getCarriedType));
  tf::create<tf::YieldOp>(builder, location, {}, graph.getResults());
  builder.createBlock(&graph.getBodyRegion());
  FetchOp::create(builder, location, results).getFetchesMutable().append(controls);
  return graph;
}

void moveInto(GraphOp graph, Operation *node) {
  node->moveBefore(graph.getBody()->getTerminator());
}

void prune(GraphOp graph) {
  Block *nodes = graph.getBody();
  DenseSet<Operation *> needed;
  SmallVector<Operation *> pending = {nodes->getTerminator()};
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

LogicalResult refuseUnstructured(Operation *node) {
  return emitError(node->getLoc(),
                   "its TF1 control flow is not that of a whole tf.cond or tf.while_loop\n"
                   "Cut the graph with --input or --output outside the construct.");
}

} // namespace skerry::control
