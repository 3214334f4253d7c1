// Wraps a function's body in a `tf_executor.graph` of one island, as the first step to a GraphDef.
#include "backends/tensorflow/graph/passes.h"
#include "dialects/tf_executor/islands.h"

namespace skerry::tensorflow {

#define GEN_PASS_DEF_FUNCTIONALTOEXECUTOR
#include "backends/tensorflow/graph/passes.h.inc"

namespace {

using namespace tf_executor;

struct FunctionalToExecutor : impl::FunctionalToExecutorBase<FunctionalToExecutor> {
  using Base::Base;

  void runOnOperation() override {
    FuncOp function = getOperation();
    if (function.isExternal() || getSoleGraph(function))
      return;
    if (!function.getBody().hasOneBlock()) {
      function.emitError("a graph cannot branch between blocks\nUse tf.If and tf.While.");
      return signalPassFailure();
    }
    Block &body = function.front();
    Operation *end = body.getTerminator();
    Location location = function.getLoc();
    OpBuilder builder(end);
    auto graph = GraphOp::create(builder, location, end->getOperandTypes());
    builder.createBlock(&graph.getBodyRegion());
    auto island = IslandOp::create(builder, location, end->getOperandTypes(),
                                   builder.getType<ControlType>(), ValueRange());
    // Without results, only the control edge keeps the island alive.
    FetchOp::create(builder, location,
                    island.getOutputs().empty() ? island.getResults() : island.getOutputs());
    Block *inside = builder.createBlock(&island.getBodyRegion());
    inside->getOperations().splice(inside->end(), body.getOperations(), body.begin(),
                                   graph->getIterator());
    YieldOp::create(builder, location, end->getOperands());
    end->setOperands(graph.getResults());
  }
};

} // namespace

} // namespace skerry::tensorflow
