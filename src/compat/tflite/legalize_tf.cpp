// The pass `tfl-legalize-tf`, which runs only the one-to-one part of the lowering to `tfl`.
#include "backends/tflite/legalize/fake_quant_pairs.h"
#include "backends/tflite/legalize/lowering.h"
#include "compat/tflite/fused_rnn.h"
#include "compat/tflite/passes.h"
#include "compat/tflite/rules.h"
#include "rewrite/patterns.h"

namespace skerry::compat {

#define GEN_PASS_DEF_LEGALIZETF
#include "compat/tflite/passes.h.inc"

namespace {

using namespace tf;

struct LegalizeTf : impl::LegalizeTfBase<LegalizeTf> {
  using Base::Base;

  void runOnOperation() override {
    FuncOp function = getOperation();
    function.walk(fuseHintedRnn);

    Rules decompositions;
    legalize::copyRulesOfAnyRank<ApproxTopKOp, BiasAddOp, GatherOp, ReciprocalOp, ReluOp, Relu6Op,
                                 SigmoidGradOp, SoftplusOp, SoftsignOp>(
        decompositions, legalize::getFamilies().decompose);
    if (!preserveAssert)
      legalize::copyRulesOfAnyRank<AssertOp>(decompositions, legalize::getFamilies().decompose);

    Rules rules = legalize::getFamilies().legalize;
    addExplicitBroadcastRules(rules);
    legalize::addFakeQuantPairRules(rules);
    if (!checkTypes)
      rules.validate = nullptr;
    if (failed(decompositions.applyTo(function)) || failed(applyAsDeclared(rules, function)))
      signalPassFailure();
  }
};

} // namespace

} // namespace skerry::compat
