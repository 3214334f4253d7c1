// The pass that spells ops in the basic ones that TensorFlow's compilers start from.
#include "compat/canonical/canonicalize.h"
#include "compat/decompose/formulas.h"
#include "compat/decompose/passes.h"
#include "decompose/decompositions.h"

namespace skerry::compat {

#define GEN_PASS_DEF_DECOMPOSEOPS
#include "compat/decompose/passes.h.inc"

namespace {

using namespace tf;

RuleSet makeRules() {
  RuleSet rules;
  addElementwiseFormulas(rules);
  addImageFormulas(rules);
  addMovementFormulas(rules);
  addSoftmaxFormulas(rules);
  const Rules &shared = decompose::getDecompositions();
  copyRules<AddNOp, ReciprocalOp, InvOp, TruncateDivOp, DivNoNanOp, MulNoNanOp, XdivyOp, XlogyOp,
            Xlog1pyOp, IsNanOp, IsInfOp, _UnaryOpsCompositionOp, Expm1Op, LgammaOp, DigammaOp,
            TanhGradOp, SeluGradOp, SizeOp, EmptyOp>(rules, shared.anyRank);
  copyRules<BiasAddGradOp>(rules, shared);
  return rules;
}

struct DecomposeOps : impl::DecomposeOpsBase<DecomposeOps> {
  using Base::Base;

  void runOnOperation() override {
    static const RuleSet rules = makeRules();
    if (failed(simplifyRegion(getOperation().getBody(), rules)))
      signalPassFailure();
  }
};

} // namespace

} // namespace skerry::compat
