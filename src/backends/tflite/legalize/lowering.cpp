#include "backends/tflite/legalize/lowering.h"

#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace skerry::legalize {

Rules::Function formula(Term (*function)(Term)) {
  return [=](TableOp op, Emitter &e) -> Outcome { return function(e.term(op.getOperand(0))); };
}

Rules::Function formula(Term (*function)(Term, Term)) {
  return [=](TableOp op, Emitter &e) -> Outcome {
    return function(e.term(op.getOperand(0)), e.term(op.getOperand(1)));
  };
}

const Lowerings &getFamilies() {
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
    addDequantizeRules(rules);
    addDetectionRules(rules);
    addDiagonalRules(rules);
    addDivisionRules(rules);
    addEinsumRules(rules);
    addElementwiseRules(rules);
    addFakeQuantRules(rules);
    addFusedRules(rules);
    addGradientRules(rules);
    addImageRules(rules);
    addInfinityRules(rules);
    addJoiningRules(rules);
    addMatmulRules(rules);
    addNormalizationRules(rules);
    addPatchRules(rules);
    addPowerRules(rules);
    addReductionRules(rules);
    addResampleRules(rules);
    addScanRules(rules);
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

LogicalResult gatherConstants(FuncOp function) {
  GreedyRewriteConfig config;
  config.setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled);
  return applyPatternsGreedily(function, FrozenRewritePatternSet(), config);
}

const Rules &getLowerings() {
  static const Rules all = [] {
    Rules rules = getFamilies().decompose;
    for (const Rules *more : {&getFamilies().tune, &getFamilies().legalize}) {
      rules.append(*more);
      rules.anyRank.append(more->anyRank);
    }
    rules.validate = getFamilies().legalize.validate;
    return rules;
  }();
  return all;
}

} // namespace skerry::legalize
