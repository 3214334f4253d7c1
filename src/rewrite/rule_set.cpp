#include "rewrite/rule_set.h"

#include "rewrite/patterns.h"

#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace skerry {

namespace {

bool isNew(Value value, Emitter &emitter) { return value.getParentBlock() == &emitter.getDraft(); }

bool takesOperands(Operation *op, ShapeAnalysis &shapes) {
  return !llvm::errorToBool(shapes.withOperands(
      op, [&](const OperandFacts &operands) { return inferShapes(op, operands).takeError(); }));
}

/// Whether the values of `outcome` can stand for the results of `op`.
bool fits(const Outcome &outcome, Operation *op, Emitter &emitter) {
  if (!outcome.replacements || !emitter.getProblem().empty() ||
      !op->getResults().drop_front(outcome.replacements->size()).use_empty())
    return false;
  return llvm::all_of(llvm::zip(op->getResults(), *outcome.replacements), [&](auto pair) {
    auto [result, value] = pair;
    return value.getType() == result.getType() ||
           (isNew(value, emitter) &&
            succeeded(verifyCompatibleShape(value.getType(), result.getType())));
  });
}

void replace(Operation *op, ValueRange replacements, Emitter &emitter, PatternRewriter &rewriter) {
  for (Operation &made : emitter.getDraft())
    if (!made.hasTrait<OpTrait::ConstantLike>())
      copyPlacement(op, &made);
  for (auto [result, value] : llvm::zip(op->getResults(), replacements))
    value.setType(result.getType());
  emitter.commit(replacements, rewriter.getListener());
  rewriter.replaceAllUsesWith(op->getResults().take_front(replacements.size()), replacements);
  rewriter.eraseOp(op);
}

LogicalResult tryRules(const RuleSet &rules, Operation *op, PatternRewriter &rewriter) {
  for (const RuleSet::Function &rule : rules.find(op)) {
    Emitter emitter(op);
    // Rules rely on operands that fit the op.
    if (!takesOperands(op, emitter.getShapes()))
      return failure();
    Outcome outcome = rule(TableOp(op), emitter);
    if (outcome.replacements && fits(outcome, op, emitter)) {
      replace(op, *outcome.replacements, emitter, rewriter);
      return success();
    }
  }
  return failure();
}

} // namespace

void addPatterns(const RuleSet &rules, RewritePatternSet &patterns) {
  addPattern(patterns, std::bind_front(tryRules, std::cref(rules)));
}

void applyOnce(Operation *root, const RuleSet &rules) {
  RewritePatternSet patterns(root->getContext());
  addPatterns(rules, patterns);
  walkAndApplyPatterns(root, std::move(patterns));
}

void copyPlacement(Operation *source, Operation *target) {
  for (NamedAttribute attr : source->getDiscardableAttrs()) {
    StringRef name = attr.getName();
    if (name == "device" || (name.starts_with("_") && name != "_output_shapes"))
      target->setAttr(attr.getName(), attr.getValue());
  }
}

} // namespace skerry
