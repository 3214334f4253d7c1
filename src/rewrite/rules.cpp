#include "rewrite/rules.h"

#include "rewrite/patterns.h"

namespace skerry {
namespace {

enum class Types : uint8_t { Inferred, AsDeclared };

bool hasUnrankedValue(Operation *op) {
  return llvm::any_of(op->getOperandTypes(), llvm::IsaPred<UnrankedTensorType>) ||
         llvm::any_of(op->getResults(),
                      [](Value result) { return !result.use_empty() && !isRanked(result); }) ||
         (op->getNumResults() > 0 && !isRanked(op->getResult(0)));
}

/// Tries the rules for `op`, and gives the first that applies to `accept`. Returns the last
/// refusal.
std::string tryRules(const Rules &rules, Types types, Operation *op,
                     function_ref<void(Emitter &, ValueRange)> accept) {
  auto ranked = rules.find(op), anyRank = rules.anyRank.find(op);
  if (ranked.empty() && anyRank.empty())
    return "";
  Emitter emitter(op);
  // Rules rely on operands that fit the op.
  if (types == Types::Inferred && tf::isTfOp(op)) {
    if (Error error = emitter.getShapes().visit(op))
      return toString(std::move(error));
    emitter.getShapes().refineTypes(op->getResults());
  }

  std::string refusal;
  if (types == Types::Inferred && !ranked.empty() && hasUnrankedValue(op)) {
    ranked = {};
    refusal = Rules::kUnknownRank;
  }
  for (const Rules::Function &rule : llvm::concat<const Rules::Function>(ranked, anyRank)) {
    Outcome outcome = rule(TableOp(op), emitter);
    if (!emitter.getProblem().empty())
      return emitter.getProblem().str();
    if (!outcome.refusal.empty())
      return outcome.refusal;
    if (!outcome.replacements)
      continue;
    if (!op->getResults().drop_front(outcome.replacements->size()).use_empty())
      return formatted("only its first {0} results can be converted", outcome.replacements->size());
    for (Operation &made : emitter.getDraft())
      if (std::optional<std::string> objection =
              rules.validate ? rules.validate(&made) : std::nullopt)
        return *objection;
    accept(emitter, *outcome.replacements);
    break;
  }
  return refusal;
}

/// The driver returns to the producers of an erased op, which is quadratic for one with many
/// results. Its next round is soon enough for those.
void detachFromWideOps(Operation *op) {
  constexpr unsigned kMostResults = 16;
  for (OpOperand &use : op->getOpOperands())
    if (Operation *producer = use.get().getDefiningOp();
        producer && producer->getNumResults() > kMostResults)
      use.drop();
}

void replace(Operation *op, ValueRange replacements, Emitter &emitter, PatternRewriter &rewriter) {
  emitter.commit(replacements, rewriter.getListener());
  for (auto [result, replacement] : llvm::zip(op->getResults(), replacements)) {
    // What the op tells about a shape holds only where the op runs.
    if (isa<OpResult>(replacement) && !isConstant(replacement) &&
        replacement.getParentBlock() == op->getBlock())
      replacement.setType(refineType(replacement.getType(), result.getType()));
    rewriter.replaceAllUsesWith(result, replacement);
  }
  detachFromWideOps(op);
  rewriter.eraseOp(op);
}

Rewrite asRewrite(const Rules &rules, Types types) {
  return [&rules, types](Operation *op, PatternRewriter &rewriter) {
    bool isReplaced = false;
    tryRules(rules, types, op, [&](Emitter &emitter, ValueRange replacements) {
      replace(op, replacements, emitter, rewriter);
      isReplaced = true;
    });
    return success(isReplaced);
  };
}

} // namespace

void addRulePattern(const Rules &rules, RewritePatternSet &patterns) {
  addPattern(patterns, asRewrite(rules, Types::Inferred));
}

static LogicalResult applyRules(const Rules &rules, Types types, FuncOp function,
                                bool mergesConstants = false) {
  RewritePatternSet patterns(function.getContext());
  addPattern(patterns, asRewrite(rules, types));
  GreedyRewriteConfig config;
  config.setUseTopDownTraversal().setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled);
  config.enableConstantCSE(mergesConstants); // which moves constants, and erases their names
  if (failed(rewriteToFixedPoint(function.getBody(), std::move(patterns), config)))
    return failure();
  updateResultTypes(function);
  return success();
}

LogicalResult Rules::applyTo(FuncOp function) const {
  return applyRules(*this, Types::Inferred, function);
}

LogicalResult applyAsDeclared(const Rules &rules, FuncOp function) {
  return applyRules(rules, Types::AsDeclared, function);
}

LogicalResult applyAndMergeConstants(const Rules &rules, FuncOp function) {
  return applyRules(rules, Types::Inferred, function, /*mergesConstants=*/true);
}

std::string Rules::explain(Operation *op) const {
  return tryRules(*this, Types::Inferred, op, [](Emitter &, ValueRange) {});
}

void updateResultTypes(FuncOp function) {
  if (function.getBody().hasOneBlock())
    function.setType(FunctionType::get(function.getContext(), function.getArgumentTypes(),
                                       function.front().getTerminator()->getOperandTypes()));
}

} // namespace skerry
