// Gives each op an island of its own, and leaves their order to a later pass.
#include "backends/tensorflow/graph/split_island.h"
#include "compat/islands/passes.h"

namespace skerry::compat {

#define GEN_PASS_DEF_SPLITINTOISLANDPEROP
#include "compat/islands/passes.h.inc"

namespace {

using namespace tf_executor;

LogicalResult splitWithoutControls(GraphOp graph) {
  auto island = dyn_cast<IslandOp>(graph.getBody()->front());
  if (!island || !llvm::hasNItems(*graph.getBody(), 2))
    return graph.emitError("the graph is not a single island\nUse -tf-executor-break-up-islands, "
                           "which keeps control edges.");
  Operation *fetch = graph.getBody()->getTerminator();
  fetch->eraseOperands(graph.getNumResults(), fetch->getNumOperands() - graph.getNumResults());
  tensorflow::splitIsland(island);
  return success();
}

struct SplitIntoIslandPerOp : impl::SplitIntoIslandPerOpBase<SplitIntoIslandPerOp> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(tensorflow::forEachGraph(getOperation(), splitWithoutControls)))
      signalPassFailure();
  }
};

} // namespace

} // namespace skerry::compat
