// Simplifies loops and branches: forwards the values that pass through unchanged, folds constants,
// and removes dead values.
#include "dialects/tf/control_flow.h"
#include "dialects/tf_type/compatibility.h"
#include "prepare/control_flow/dead_values.h"
#include "prepare/passes.h"
#include "rewrite/fold.h"

namespace skerry::prepare {

#define GEN_PASS_DEF_SIMPLIFYCONTROLFLOW
#include "prepare/passes.h.inc"

namespace {

using namespace tf;

/// Removes the identities and casts that calls leave behind, which hide what a loop leaves alone.
void removeCopies(Operation *op) {
  if (!isa<IdentityOp, CastOp>(op) || isRefType(op->getOperand(0).getType()) ||
      dtypeOf(op->getOperand(0)) != dtypeOf(op->getResult(0)))
    return;
  op->replaceAllUsesWith(op->getOperands());
  op->erase();
}

/// A value that a loop carries unchanged, or that all branches yield, need not pass through the op.
void bypassUnchanged(Operation *op) {
  for (OpResult result : op->getResults()) {
    Value unchanged = findUnchangedValue(result);
    if (!unchanged)
      continue;
    result.replaceAllUsesWith(unchanged);
    if (isLoop(op))
      for (Region &region : op->getRegions())
        region.getArgument(result.getResultNumber()).replaceAllUsesWith(unchanged);
  }
}

struct SimplifyControlFlow : impl::SimplifyControlFlowBase<SimplifyControlFlow> {
  using Base::Base;

  void runOnOperation() override {
    FuncOp function = getOperation();
    if (!function.walk([](Operation *op) { return WalkResult(failure(isControlFlow(op))); })
             .wasInterrupted())
      return;
    function.walk(removeCopies);
    function.walk([](Operation *op) {
      if (isControlFlow(op))
        bypassUnchanged(op);
    });
    eraseDeadValues(function);
    if (failed(foldFunction(function)))
      return signalPassFailure();
    eraseDeadValues(function);
  }
};

} // namespace
} // namespace skerry::prepare
