// The pass that removes a `BroadcastTo` whose user broadcasts implicitly.
#include "compat/canonical/canonicalize.h"
#include "compat/canonical/forms.h"
#include "compat/canonical/passes.h"

namespace skerry::compat {

#define GEN_PASS_DEF_BROADCASTFOLD
#include "compat/canonical/passes.h.inc"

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

} // namespace skerry::compat
