// Clean-ups of loops.
#include "analysis/side_effects.h"
#include "compat/control_flow/passes.h"
#include "dialects/tf/control_flow.h"
#include "dialects/tf_device/ops.h"
#include "prepare/control_flow/dead_values.h"

#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"

namespace skerry::compat {

#define GEN_PASS_DEF_DROPSHAPEINVARIANT
#define GEN_PASS_DEF_DROPSHAPEINVARIANTINCLUSTER
#define GEN_PASS_DEF_REMOVEUNUSEDWHILERESULTS
#define GEN_PASS_DEF_HOISTLOOPINVARIANT
#include "compat/control_flow/passes.h.inc"

namespace {

using namespace tf;

void dropShapeInvariants(Operation *root) {
  root->walk([](Operation *op) {
    if (isa<WhileOp, WhileRegionOp>(op))
      op->removeAttr("shape_invariant");
  });
}

struct DropShapeInvariant : impl::DropShapeInvariantBase<DropShapeInvariant> {
  using Base::Base;

  void runOnOperation() override { dropShapeInvariants(getOperation()); }
};

struct DropShapeInvariantInCluster
    : impl::DropShapeInvariantInClusterBase<DropShapeInvariantInCluster> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk([](tf_device::ClusterOp cluster) { dropShapeInvariants(cluster); });
  }
};

struct RemoveUnusedWhileResults : impl::RemoveUnusedWhileResultsBase<RemoveUnusedWhileResults> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<Operation *> outermost;
    getOperation().walk<WalkOrder::PreOrder>([&](WhileRegionOp loop) {
      outermost.push_back(loop);
      return WalkResult::skip();
    });
    llvm::for_each(outermost, prepare::eraseDeadValues);
  }
};

struct HoistLoopInvariant : impl::HoistLoopInvariantBase<HoistLoopInvariant> {
  using Base::Base;

  void runOnOperation() override {
    SideEffects effects(getOperation());
    for (FuncOp function : getOperation().getOps<FuncOp>()) {
      // The analysis takes an argument for a resource of its own, but it could be any variable.
      bool knowsVariables =
          !function.isExternal() && llvm::none_of(function.getArguments(), isResource);
      function.walk([&](WhileRegionOp loop) {
        auto isInvariant = [&](Operation *op, Region *) {
          return isa<ReadVariableOp>(op) ? knowsVariables && !effects.conflict(op, loop)
                                         : isPure(op);
        };
        moveLoopInvariantCode(
            {&conditionOf(loop), &bodyOf(loop)},
            [&](Value value, Region *) {
              return !loop->isAncestor(value.getParentRegion()->getParentOp());
            },
            isInvariant, [&](Operation *op, Region *) { op->moveBefore(loop); });
      });
    }
  }
};

} // namespace

} // namespace skerry::compat
