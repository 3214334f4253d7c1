#include "passes/simplify/canonicalize.h"

#include "dialects/canonical_forms.h"
#include "passes/simplify/canonical/forms.h"

namespace skerry::simplify {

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

const RuleSet &getFolds() {
  static const RuleSet all = [] {
    RuleSet rules;
    addArithmeticFolds(rules);
    addShapeFolds(rules);
    return rules;
  }();
  return all;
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

} // namespace skerry::simplify
