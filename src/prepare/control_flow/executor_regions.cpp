#include "prepare/control_flow/executor_regions.h"

#include "dialects/tf/ops.h"
#include "dialects/tf_type/compatibility.h"

#include "mlir/Transforms/RegionUtils.h"

namespace skerry::prepare {

using namespace tf_executor;

Type getCarriedType(Type type) {
  return UnrankedTensorType::get(
      toElementType(type.getContext(), toDType(type).value_or(DType::Variant)));
}

void replaceByCopy(Operation *node, Value value) {
  OpBuilder builder(node), detached(node->getContext());
  bool isRef = isRefType(value.getType());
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

LogicalResult refuseUnstructured(Operation *node) {
  return emitError(node->getLoc(),
                   "its TF1 control flow is not that of a whole tf.cond or tf.while_loop\n"
                   "Cut the graph with --input or --output outside the construct.");
}

} // namespace skerry::prepare
