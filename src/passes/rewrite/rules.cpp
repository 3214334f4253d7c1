#include "passes/rewrite/rules.h"

#include "passes/rewrite/as_declared.h"
#include "passes/rewrite/patterns.h"

#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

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
      if (std::optional<std::string> objection = rules.vet ? rules.vet(&made) : std::nullopt)
        return *objection;
    accept(emitter, *outcome.replacements);
    break;
  }
  return refusal;
}

class RulePattern final : public RewritePattern {
public:
  RulePattern(const Rules &rules, Types types, MLIRContext *context)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/1, context), rules(rules), types(types) {}

  LogicalResult matchAndRewrite(Operation *op, PatternRewriter &rewriter) const override {
    bool isReplaced = false;
    tryRules(rules, types, op, [&](Emitter &emitter, ValueRange replacements) {
      emitter.commit(replacements, rewriter.getListener());
      for (auto [result, replacement] : llvm::zip(op->getResults(), replacements)) {
        if (isa<OpResult>(replacement) && !isConstant(replacement))
          replacement.setType(refineType(replacement.getType(), result.getType()));
        rewriter.replaceAllUsesWith(result, replacement);
      }
      rewriter.eraseOp(op);
      isReplaced = true;
    });
    return success(isReplaced);
  }

private:
  const Rules &rules;
  Types types;
};

} // namespace

void addRulePattern(const Rules &rules, RewritePatternSet &patterns) {
  patterns.add<RulePattern>(rules, Types::Inferred, patterns.getContext());
}

static LogicalResult applyRules(const Rules &rules, Types types, FuncOp function,
                                bool mergesConstants = false) {
  RewritePatternSet patterns(function.getContext());
  patterns.add<RulePattern>(rules, types, function.getContext());
  GreedyRewriteConfig config;
  config.setUseTopDownTraversal().setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled);
  config.enableConstantCSE(mergesConstants); // which moves constants, and erases their names
  if (failed(applyPatternsGreedily(function, std::move(patterns), config)))
    return function.emitError(
        "the rewrite rules did not settle\nThis is a fault in skerry; please report it.");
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
