// Replaces a `tf_executor.graph` of islands by the plain sequence of their ops.
#include "dialects/tf_executor/ops.h"
#include "prepare/passes.h"
#include "rewrite/rules.h"

namespace skerry::prepare {

#define GEN_PASS_DEF_EXECUTORTOFUNCTIONAL
#include "prepare/passes.h.inc"

namespace {

using namespace tf_executor;

/// Islands stand in an order that respects their edges, so control edges can simply go.
LogicalResult lift(GraphOp graph) {
  auto nodes = graph.getBody()->without_terminator();
  if (auto other = llvm::find_if_not(nodes, llvm::IsaPred<IslandOp>); other != nodes.end())
    return emitError(other->getLoc()) << other->getName().stripDialect() << " is not an island\n"
                                      << "Run -tf-functionalize-control-flow first.";

  for (Operation &island : nodes) {
    Block &body = island.getRegion(0).front();
    for (auto [result, yielded] : llvm::zip(island.getResults(), body.back().getOperands()))
      result.replaceAllUsesWith(yielded);
    graph->getBlock()->getOperations().splice(graph->getIterator(), body.getOperations(),
                                              body.begin(), body.back().getIterator());
  }
  for (auto [result, fetched] :
       llvm::zip(graph.getResults(), graph.getBody()->back().getOperands()))
    result.replaceAllUsesWith(fetched);
  graph.erase();
  return success();
}

struct ExecutorToFunctional : impl::ExecutorToFunctionalBase<ExecutorToFunctional> {
  using Base::Base;

  void runOnOperation() override {
    auto liftOrStop = [](GraphOp graph) { return WalkResult(lift(graph)); };
    if (getOperation().walk(liftOrStop).wasInterrupted())
      return signalPassFailure();
    updateResultTypes(getOperation()); // a fetched value may be more refined than its result
  }
};

} // namespace
} // namespace skerry::prepare
