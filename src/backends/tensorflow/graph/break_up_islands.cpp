// Gives each op an island of its own, since a GraphDef has one op per node. Adds the control
// edges that side effects need.
#include "analysis/side_effects.h"
#include "backends/tensorflow/graph/passes.h"
#include "backends/tensorflow/graph/split_island.h"
#include "dialects/tf/ops.h"

namespace skerry::tensorflow {

#define GEN_PASS_DEF_BREAKUPISLANDS
#include "backends/tensorflow/graph/passes.h.inc"

namespace {

using namespace tf_executor;

/// These run only if a control edge asks for them: they may be inlined, and then a data edge waits
/// for only a part of them.
bool isStatefulControlFlow(Operation *op) {
  return isa<tf::IfOp, tf::CaseOp, tf::WhileOp>(op) && !isStateless(op);
}

Value merge(OpBuilder &builder, Location location, ValueRange controls) {
  return controls.size() == 1 ? controls.front() : joinControls(builder, location, controls);
}

class GraphBreaker {
public:
  GraphBreaker(GraphOp graph, const SideEffects &effects)
      : nodes(graph.getBody()), effects(effects) {}

  void run() {
    SmallVector<IslandOp> islands;
    for (IslandOp island : nodes->getOps<IslandOp>()) {
      fillIfEmpty(island);
      if (getWrappedOp(island))
        continue;
      islands.push_back(island);
      for (Value yielded : island.getBody()->back().getOperands())
        if (auto source = yielded.getDefiningOp<IslandOp>())
          addControlInputs(island, source.getControl());
    }
    for (IslandOp island : islands)
      breakUp(island);
    for (auto &[user, controls] : laterEdges)
      addControlInputs(nodes->findAncestorOpInBlock(*user), controls);
  }

private:
  void breakUp(IslandOp island) {
    OpBuilder builder(island);
    SmallVector<Value> start(island.getControlInputs());
    if (start.size() > 1)
      start = {joinControls(builder, island.getLoc(), start)};
    SmallVector<Value> ends = moveOpsOut(island, start);

    if (island->use_empty()) {
      for (Value end : ends)
        if (isStatefulControlFlow(getWrappedOp(end.getDefiningOp<IslandOp>())))
          laterEdges[nodes->getTerminator()].push_back(end);
      return island.erase();
    }
    // A user of any result of the island depended on all of its ops.
    Value end = merge(builder, island.getLoc(), ends);
    for (Value output : island.getOutputs())
      for (Operation *user : output.getUsers())
        if (!isa<YieldOp>(user))
          laterEdges[user].push_back(end);
    SmallVector<Value> results(island.getBody()->back().getOperands());
    results.push_back(end);
    island->replaceAllUsesWith(results);
    island.erase();
  }

  /// Gives each op an island, and returns the controls of those that no other waits for.
  SmallVector<Value> moveOpsOut(IslandOp island, ValueRange start) {
    OpBuilder builder(island);
    llvm::MapVector<Operation *, bool> isAwaited; // by new island
    for (Operation &op : llvm::make_early_inc_range(island.getBody()->without_terminator())) {
      SmallVector<Value> controls;
      for (Operation *predecessor : effects.predecessorsOf(&op)) {
        controls.push_back(getControl(predecessor->getParentOp()));
        isAwaited[predecessor->getParentOp()] = true;
      }
      bool isFirst = controls.empty();
      for (Value input : getInputs(&op)) {
        if (auto *source = isAwaited.find(input.getDefiningOp()); source != isAwaited.end()) {
          isFirst = false;
          source->second |= !isStatefulControlFlow(getWrappedOp(cast<IslandOp>(source->first)));
        }
      }
      isAwaited[moveToIsland(builder, &op, isFirst ? start : ValueRange(controls))] = false;
    }
    SmallVector<Value> ends;
    for (auto [node, awaited] : isAwaited)
      if (!awaited)
        ends.push_back(getControl(node));
    return ends;
  }

  Block *nodes;
  const SideEffects &effects;
  llvm::MapVector<Operation *, SmallVector<Value, 1>> laterEdges; // for ops that may still move
};

struct BreakUpIslands : impl::BreakUpIslandsBase<BreakUpIslands> {
  using Base::Base;

  void runOnOperation() override {
    SideEffects effects(getOperation());
    auto breakUp = [&](GraphOp graph) {
      GraphBreaker(graph, effects).run();
      return success();
    };
    if (failed(forEachGraph(getOperation(), breakUp)))
      signalPassFailure();
  }
};

} // namespace

} // namespace skerry::tensorflow
