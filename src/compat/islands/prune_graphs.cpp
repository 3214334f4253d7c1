// Erases the nodes of a graph that no fetch depends on, unless they must run or are to be
// preserved.
#include "analysis/op_effects.h"
#include "compat/islands/passes.h"
#include "dialects/tf_executor/islands.h"
#include "dialects/tf_saved_model/ops.h"

namespace skerry::compat {

#define GEN_PASS_DEF_PRUNEGRAPHS
#include "compat/islands/passes.h.inc"

namespace {

struct PruneGraphs : impl::PruneGraphsBase<PruneGraphs> {
  using Base::Base;

  void runOnOperation() override {
    FuncOp function = getOperation();
    // A TF1 graph that was imported without fetches may be asked for any of its nodes.
    if (function.getName() == "main" && !function->hasAttr(tf_saved_model::kEntryFunction))
      return;
    function.walk([&](tf_executor::GraphOp graph) {
      SmallVector<Operation *> roots;
      for (auto island : graph.getOps<tf_executor::IslandOp>())
        if (mustExecute(island) ||
            llvm::any_of(*island.getBody(), [&](Operation &op) { return isPreserved(op); }))
          roots.push_back(island);
      prune(graph, roots);
    });
  }

  bool isPreserved(Operation &op) {
    return llvm::is_contained(preserved, op.getName().getStringRef());
  }
};

} // namespace

} // namespace skerry::compat
