// Passes on graphs that have one op in each island.
#include "analysis/side_effects.h"
#include "compat/islands/passes.h"
#include "dialects/tf/ops.h"
#include "dialects/tf_executor/islands.h"

namespace skerry::compat {

#define GEN_PASS_DEF_UPDATECONTROLDEPENDENCIES
#define GEN_PASS_DEF_CHECKCONTROLDEPENDENCIES
#define GEN_PASS_DEF_VERIFYFOREXPORT
#include "compat/islands/passes.h.inc"

namespace {

using namespace tf_executor;

LogicalResult verifyFunctions(ModuleOp module) {
  return success(llvm::all_of(module.getOps<FuncOp>(), [](FuncOp function) {
    return succeeded(verifyOneOpPerIsland(function));
  }));
}

struct VerifyForExport : impl::VerifyForExportBase<VerifyForExport> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(verifyFunctions(getOperation())))
      signalPassFailure();
  }
};

LogicalResult updateControls(GraphOp graph, const SideEffects &effects) {
  for (Operation &node : *graph.getBody()) {
    if (!isa<IslandOp, FetchOp>(node))
      return node.emitError("the control edges of TF1's control flow cannot be derived\nRun "
                            "-tf-functionalize-control-flow first.");
    if (!findParallelIds(&node))
      return node.emitError() << kParallelIds << " is malformed\nWrite it like \"r0:1,p2:0\".";
    SmallVector<Value> operands(getDataOperands(&node));
    llvm::append_range(operands, llvm::map_range(effects.predecessorsOf(&node), getControl));
    node.setOperands(operands);
    if (auto island = dyn_cast<IslandOp>(node))
      for (Operation &op : *island.getBody())
        op.removeDiscardableAttr(kParallelIds);
  }
  return success();
}

struct UpdateControlDependencies : impl::UpdateControlDependenciesBase<UpdateControlDependencies> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(verifyFunctions(getOperation())))
      return signalPassFailure();
    SideEffects effects(getOperation());
    for (FuncOp function : getOperation().getOps<FuncOp>())
      if (failed(updateControls(getSoleGraph(function), effects)))
        return signalPassFailure();
  }
};

bool onlyPassesControl(IslandOp island) {
  return isa<tf::NoOp, tf::IdentityOp>(getWrappedOp(island));
}

bool mustFollow(Operation *later, Operation *earlier, const SideEffects &effects) {
  SetVector<Operation *> awaited;
  awaited.insert(later);
  for (size_t index = 0; index < awaited.size() && !awaited.contains(earlier); ++index)
    for (Operation *predecessor : effects.predecessorsOf(awaited[index]))
      if (!predecessor->isBeforeInBlock(earlier))
        awaited.insert(predecessor);
  return awaited.contains(earlier);
}

/// Warns of each way of control edges from `source` to an op that need not wait for it.
void checkEdgesFrom(IslandOp source, const SideEffects &effects, unsigned &paths) {
  llvm::MapVector<Operation *, Operation *> reachedFrom;
  reachedFrom[source] = nullptr;
  for (size_t index = 0; index < reachedFrom.size(); ++index) {
    auto island = cast<IslandOp>(reachedFrom.begin()[index].first);
    if (island == source || onlyPassesControl(island)) {
      for (Operation *user : island.getControl().getUsers())
        if (isa<IslandOp>(user))
          reachedFrom.try_emplace(user, island);
      continue;
    }
    if (mustFollow(island, source, effects))
      continue;
    SmallVector<Operation *> path;
    for (Operation *node = island; node; node = reachedFrom[node])
      path.push_back(node);
    for (auto [position, node] : llvm::enumerate(llvm::reverse(path)))
      emitWarning(node->getLoc()) << "no effect calls for these control edges: path " << paths
                                  << ", node " << position;
    ++paths;
  }
}

struct CheckControlDependencies : impl::CheckControlDependenciesBase<CheckControlDependencies> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(verifyFunctions(getOperation()))) {
      emitError(getOperation().getLoc(), "the control edges of this module cannot be checked");
      return signalPassFailure();
    }
    SideEffects effects(getOperation());
    unsigned paths = 0;
    for (FuncOp function : getOperation().getOps<FuncOp>())
      for (IslandOp island : getSoleGraph(function).getOps<IslandOp>())
        if (!onlyPassesControl(island))
          checkEdgesFrom(island, effects, paths);
  }
};

} // namespace

} // namespace skerry::compat
