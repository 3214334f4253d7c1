// The pass that decomposes a function into the core, and the one that verifies the result.
#include "decompose/passes.h"

#include "decompose/core.h"
#include "decompose/decompositions.h"

namespace skerry::decompose {

#define GEN_PASS_DEF_DECOMPOSETOCORE
#define GEN_PASS_DEF_VERIFYCORE
#include "decompose/passes.h.inc"

namespace {

struct DecomposeToCore : impl::DecomposeToCoreBase<DecomposeToCore> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(getRulesToCore().applyTo(getOperation())))
      signalPassFailure();
  }
};

bool isAllowedInCore(Operation *op) {
  const OpSpec *spec = OpSpec::of(op->getName());
  return spec ? isCore(*spec) : isa<FuncOp, func::ReturnOp>(op);
}

struct VerifyCore : impl::VerifyCoreBase<VerifyCore> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk([&](Operation *op) {
      if (isAllowedInCore(op))
        return;
      std::string refusal = getRulesToCore().explain(op);
      emitError(op->getLoc()) << op->getName() << " is outside the core"
                              << (refusal.empty() ? "" : ": " + refusal);
      signalPassFailure();
    });
  }
};

} // namespace

} // namespace skerry::decompose
