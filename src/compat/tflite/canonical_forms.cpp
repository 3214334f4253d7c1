// What `-canonicalize` does to `tfl` ops, besides folding constants.
#include "compat/tflite/canonical_forms.h"

#include "backends/tflite/optimize/optimizations.h"
#include "dialects/canonical_forms.h"
#include "rewrite/patterns.h"

namespace skerry::compat {

using namespace tfl;

/// Drops the values that a loop need not carry: a value that it passes on unchanged, which its
/// regions can capture, and one that nothing reads.
static LogicalResult dropIdleLoopValues(Operation *loop, PatternRewriter &rewriter) {
  unsigned count = loop->getNumOperands();
  auto carriesAll = [&](Region &region) {
    return region.hasOneBlock() && region.getNumArguments() == count;
  };
  if (loop->getNumResults() != count || !llvm::all_of(loop->getRegions(), carriesAll))
    return failure();
  Block &condition = loop->getRegion(0).front(), &body = loop->getRegion(1).front();
  Operation *yield = body.getTerminator();
  if (yield->getNumOperands() != count)
    return failure();

  llvm::BitVector dropped(count);
  for (auto [index, initial] : llvm::enumerate(loop->getOperands())) {
    Value copies[] = {condition.getArgument(index), body.getArgument(index),
                      loop->getResult(index)};
    Type type = initial.getType();
    // A variable stays an operand, which shows that the loop may write to it.
    bool isUnchanged = yield->getOperand(index) == body.getArgument(index) &&
                       toDType(type) != DType::Resource &&
                       llvm::all_of(copies, [&](Value copy) { return copy.getType() == type; });
    if (isUnchanged)
      for (Value copy : copies)
        rewriter.replaceAllUsesWith(copy, initial);
    dropped[index] = llvm::all_of(copies, [](Value copy) { return copy.use_empty(); });
  }
  if (dropped.none())
    return failure();

  rewriter.modifyOpInPlace(yield, [&] { yield->eraseOperands(dropped); });
  condition.eraseArguments(dropped);
  body.eraseArguments(dropped);
  rewriter.modifyOpInPlace(loop, [&] { loop->eraseOperands(dropped); });
  rewriter.eraseOpResults(loop, dropped);
  return success();
}

static void addLiteForms(RewritePatternSet &patterns) {
  static const Rules all = [] {
    Rules rules;
    optimize::addIdentityRules(rules);
    optimize::addCanonicalRules(rules);
    return rules;
  }();
  addRulePattern(all, patterns);
  addPattern(patterns, dropIdleLoopValues, &WhileOp::spec());
}

void registerLiteCanonicalForms(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *, TflDialect *dialect) {
    dialect->addInterface<CanonicalForms>(addLiteForms);
  });
}

} // namespace skerry::compat
