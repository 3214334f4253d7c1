#include "passes/simplify/decompose/decompositions.h"
#include "passes/simplify/passes.h"

namespace skerry::simplify {

#define GEN_PASS_DEF_DECOMPOSEOPS
#include "passes/simplify/passes.h.inc"

const RuleSet &getBasicDecompositions() {
  static const RuleSet all = [] {
    RuleSet rules;
    addElementwiseDecompositions(rules);
    addGradientDecompositions(rules);
    addImageDecompositions(rules);
    addMovementDecompositions(rules);
    addQuantizationDecompositions(rules);
    addSoftmaxDecompositions(rules);
    adopt<tf::Expm1Op, tf::LgammaOp, tf::DigammaOp>(rules, getSpecialFunctions());
    return rules;
  }();
  return all;
}

namespace {

struct DecomposeOps : impl::DecomposeOpsBase<DecomposeOps> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(simplifyRegion(getOperation().getBody(), getBasicDecompositions())))
      signalPassFailure();
  }
};

} // namespace

} // namespace skerry::simplify
