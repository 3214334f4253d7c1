#include "compat/canonical/canonicalize.h"

#include "compat/canonical/forms.h"
#include "dialects/canonical_forms.h"

namespace skerry::compat {

namespace {

/// An op without effects whose results have no elements need not run.
LogicalResult foldEmptyResults(Operation *op, PatternRewriter &rewriter) {
  auto isEmpty = [](Value result) {
    return hasStaticShape(result) && llvm::is_contained(shapeOf(result), 0) && holdsNumbers(result);
  };
  if (op->getNumResults() == 0 || !llvm::all_of(op->getResults(), isEmpty) || !tf::isTfOp(op) ||
      isa<tf::ConstOp>(op) || !isMemoryEffectFree(op))
    return failure();
  rewriter.replaceOp(
      op, llvm::map_to_vector(op->getResults(), [&](Value result) {
        return tf::createConstant(
            rewriter, op->getLoc(),
            toAttribute(op->getContext(), Tensor::zeros(dtypeOf(result), shapeOf(result))));
      }));
  return success();
}

/// The rules that replace an op by a constant or by a value that is already there.
const RuleSet &getFolds() {
  static const RuleSet all = [] {
    RuleSet rules;
    addArithmeticFolds(rules);
    addShapeFolds(rules);
    return rules;
  }();
  return all;
}

const RuleSet &getForms() {
  static const RuleSet all = [] {
    RuleSet rules = getFolds();
    addArithmeticForms(rules);
    addControlFlowForms(rules);
    addJoiningForms(rules);
    addLogicForms(rules);
    addNewerOps(rules);
    addShapeForms(rules);
    addStateForms(rules);
    return rules;
  }();
  return all;
}

} // namespace

LogicalResult simplifyRegion(Region &region, const RuleSet &rules) {
  RewritePatternSet patterns(region.getContext());
  addPatterns(getFolds(), patterns);
  addPatterns(rules, patterns);
  return rewriteToFixedPoint(region, std::move(patterns));
}

static void addCanonicalForms(RewritePatternSet &patterns) {
  addPatterns(getForms(), patterns);
  addControlFlowPatterns(patterns);
  addJoiningPatterns(patterns);
  addStatePatterns(patterns);
  addPattern(patterns, foldEmptyResults);
}

void registerCanonicalForms(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *, tf::TfDialect *dialect) {
    dialect->addInterface<CanonicalForms>(addCanonicalForms);
  });
}

} // namespace skerry::compat
