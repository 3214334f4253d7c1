// Canonicalization patterns that remove trivial graphs, islands and control triggers.
#include "dialects/tf_executor/ops.h"

#include "mlir/IR/PatternMatch.h"

namespace skerry::tf_executor {

/// Erases the control edges that start at `node`, and then `node`.
static void eraseWithEdges(Operation *node, PatternRewriter &rewriter) {
  for (Value control = node->getResults().back(); !control.use_empty();) {
    OpOperand &edge = *control.use_begin();
    Operation *user = edge.getOwner();
    rewriter.modifyOpInPlace(user, [&] { user->eraseOperand(edge.getOperandNumber()); });
  }
  rewriter.eraseOp(node);
}

/// A graph of at most one island is a plain sequence of ops.
LogicalResult GraphOp::canonicalize(GraphOp graph, PatternRewriter &rewriter) {
  Operation *fetch = graph.getBody()->getTerminator();
  if (Operation *last = fetch->getPrevNode()) {
    auto island = dyn_cast<IslandOp>(last);
    if (!island || last->getPrevNode())
      return failure();
    Operation *yield = island.getBody()->getTerminator();
    rewriter.replaceAllUsesWith(island.getOutputs(), yield->getOperands());
    rewriter.eraseOp(yield);
    rewriter.inlineBlockBefore(island.getBody(), graph);
  }
  rewriter.replaceOp(graph, getDataOperands(fetch));
  return success();
}

/// An empty island that passes on one edge, or none, is not needed.
LogicalResult IslandOp::canonicalize(IslandOp island, PatternRewriter &rewriter) {
  Operation &yield = island.getBody()->front();
  if (!isa<YieldOp>(yield) || island->getNumOperands() + yield.getNumOperands() > 1)
    return failure();
  if (island->getNumOperands() == 1) {
    rewriter.replaceOp(island, island.getControlInputs());
    return success();
  }
  if (yield.getNumOperands() == 1 && !island.getControl().use_empty())
    return failure();
  rewriter.replaceAllUsesWith(island.getOutputs(), yield.getOperands());
  eraseWithEdges(island, rewriter);
  return success();
}

LogicalResult ControlTriggerOp::canonicalize(ControlTriggerOp trigger, PatternRewriter &rewriter) {
  if (trigger->getNumOperands() != 0)
    return failure();
  eraseWithEdges(trigger, rewriter);
  return success();
}

} // namespace skerry::tf_executor
