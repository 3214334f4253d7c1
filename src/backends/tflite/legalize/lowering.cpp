// Puts the neutral decompositions and TFLite's own rules in the order in which they are tried.
#include "backends/tflite/legalize/lowering.h"

#include "decompose/decompositions.h"

#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace skerry::legalize {

const Lowerings &getFamilies() {
  static const Lowerings all = [] {
    Lowerings rules;
    // These take special cases of other families' ops, so they come first.
    addComplexRules(rules);
    addRuntimeLimitRules(rules);
    addDivisionRules(rules);

    rules.decompose.append(decompose::getDecompositions());
    rules.decompose.anyRank.append(decompose::getDecompositions().anyRank);

    addBitwiseRules(rules);
    addBlockRules(rules);
    addConvolutionRules(rules);
    addDetectionRules(rules);
    addDiagonalRules(rules);
    addElementwiseRules(rules);
    addImageRules(rules);
    addInfinityRules(rules);
    addJoiningRules(rules);
    addMatmulRules(rules);
    addPowerRules(rules);
    addReductionRules(rules);
    addScatterRules(rules);
    addSearchRules(rules);
    addShapeRules(rules);
    addSlicingRules(rules);
    addSpecialFunctionRules(rules);
    addSpectralRules(rules);
    addVariableRules(rules);
    addCounterpartRules(rules);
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
