#include "passes/simplify/canonical/forms.h"
#include "passes/simplify/passes.h"

namespace skerry::simplify {

#define GEN_PASS_DEF_BROADCASTFOLD
#include "passes/simplify/passes.h.inc"

namespace {

using namespace tf;

struct BroadcastFold : impl::BroadcastFoldBase<BroadcastFold> {
  using Base::Base;

  void runOnOperation() override {
    RuleSet rules;
    addForBroadcastingOps(rules, absorbRepetition<BroadcastToOp>);
    rules.add<BatchMatMulV2Op, BatchMatMulV3Op>(absorbRepetition<BroadcastToOp>);
    if (failed(simplifyRegion(getOperation().getBody(), rules)))
      signalPassFailure();
  }
};

} // namespace

} // namespace skerry::simplify
