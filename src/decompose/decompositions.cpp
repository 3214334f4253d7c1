#include "decompose/decompositions.h"

namespace skerry::decompose {

const RuleSet &getBasicDecompositions() {
  static const RuleSet all = [] {
    RuleSet rules;
    addElementwiseDecompositions(rules);
    addGradientDecompositions(rules);
    addImageDecompositions(rules);
    addMovementDecompositions(rules);
    addQuantizationDecompositions(rules);
    addSoftmaxDecompositions(rules);
    copyRules<tf::Expm1Op, tf::LgammaOp, tf::DigammaOp>(rules, getSpecialFunctions());
    return rules;
  }();
  return all;
}

} // namespace skerry::decompose
