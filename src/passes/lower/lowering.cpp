#include "passes/lower/lowering.h"

namespace skerry::lower {

const Rules &getDecompositions() {
  static const Rules all = [] {
    Rules rules;
    addEinsumDecompositions(rules);
    addElementwiseDecompositions(rules);
    addNormalizationDecompositions(rules);
    addShapeDecompositions(rules);
    addWindowDecompositions(rules);
    return rules;
  }();
  return all;
}

const Rules &getLowerings() {
  static const Rules all = [] {
    Rules rules = getDecompositions();
    addConvolutionLegalizations(rules);
    addElementwiseLegalizations(rules);
    addImageLegalizations(rules);
    addJoiningLegalizations(rules);
    addMatmulLegalizations(rules);
    addReductionLegalizations(rules);
    addShapeLegalizations(rules);
    addSlicingLegalizations(rules);
    addRuntimeLimitRules(rules);
    return rules;
  }();
  return all;
}

} // namespace skerry::lower
