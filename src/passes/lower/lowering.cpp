#include "passes/lower/lowering.h"

namespace skerry::lower {

Rules::Function formula(Term (*function)(Term)) {
  return [=](TableOp op, Emitter &e) -> Outcome { return function(e.term(op.getOperand(0))); };
}

Rules::Function formula(Term (*function)(Term, Term)) {
  return [=](TableOp op, Emitter &e) -> Outcome {
    return function(e.term(op.getOperand(0)), e.term(op.getOperand(1)));
  };
}

static const Lowerings &getFamilies() {
  static const Lowerings all = [] {
    Lowerings rules;
    // These take special cases of other families' ops, so they come first.
    addComplexRules(rules);
    addRuntimeLimitRules(rules);
    addWindowRules(rules);

    addBitwiseRules(rules);
    addBlockRules(rules);
    addColorRules(rules);
    addConvolutionRules(rules);
    addDetectionRules(rules);
    addDiagonalRules(rules);
    addDivisionRules(rules);
    addEinsumRules(rules);
    addElementwiseRules(rules);
    addFakeQuantRules(rules);
    addFusedRules(rules);
    addGradientRules(rules);
    addImageRules(rules);
    addJoiningRules(rules);
    addMatmulRules(rules);
    addNormalizationRules(rules);
    addPatchRules(rules);
    addReductionRules(rules);
    addResampleRules(rules);
    addScatterRules(rules);
    addSearchRules(rules);
    addShapeRules(rules);
    addSlicingRules(rules);
    addSpecialFunctionRules(rules);
    addSpectralRules(rules);
    addSynonymRules(rules);
    addVariableRules(rules);
    addWarpRules(rules);
    return rules;
  }();
  return all;
}

const Rules &getDecompositions() { return getFamilies().decompose; }

const Rules &getLowerings() {
  static const Rules all = [] {
    Rules rules = getFamilies().decompose;
    rules.append(getFamilies().legalize);
    rules.anyRank.append(getFamilies().legalize.anyRank);
    rules.vet = getFamilies().legalize.vet;
    return rules;
  }();
  return all;
}

} // namespace skerry::lower
