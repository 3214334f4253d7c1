// The one-to-one part of the lowering, by itself.
#include "passes/lower/fake_quant_pairs.h"
#include "passes/lower/fused_rnn.h"
#include "passes/lower/lowering.h"
#include "passes/lower/passes.h"
#include "passes/rewrite/patterns.h"

namespace skerry::lower {

#define GEN_PASS_DEF_LEGALIZETF
#include "passes/lower/passes.h.inc"

namespace {

using namespace tf;

struct LegalizeTf : impl::LegalizeTfBase<LegalizeTf> {
  using Base::Base;

  void runOnOperation() override {
    FuncOp function = getOperation();
    function.walk(fuseHintedRnn);

    Rules decompositions;
    borrow<ApproxTopKOp, BiasAddOp, GatherOp, ReciprocalOp, ReluOp, Relu6Op, SigmoidGradOp,
           SoftplusOp, SoftsignOp>(decompositions, getFamilies().decompose);
    if (!preserveAssert)
      borrow<AssertOp>(decompositions, getFamilies().decompose);

    Rules rules = getFamilies().legalize;
    addExplicitBroadcastRules(rules);
    addFakeQuantPairRules(rules);
    if (!checkTypes)
      rules.vet = nullptr;
    if (failed(decompositions.applyTo(function)) || failed(applyAsDeclared(rules, function)))
      signalPassFailure();
  }
};

} // namespace

} // namespace skerry::lower
