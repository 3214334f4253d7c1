#include "passes/rewrite/patterns.h"

#include <utility>

namespace skerry {

namespace {

struct FunctionPattern final : RewritePattern {
  FunctionPattern(StringRef opName, Rewrite function, MLIRContext *context)
      : RewritePattern(opName, /*benefit=*/1, context), function(std::move(function)) {}
  FunctionPattern(Rewrite function, MLIRContext *context)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/1, context), function(std::move(function)) {
  }

  LogicalResult matchAndRewrite(Operation *op, PatternRewriter &rewriter) const override {
    return function(op, rewriter);
  }

  Rewrite function;
};

} // namespace

void addPattern(RewritePatternSet &patterns, Rewrite rewrite, const OpSpec *spec) {
  if (spec)
    patterns.add<FunctionPattern>(spec->name, std::move(rewrite), patterns.getContext());
  else
    patterns.add<FunctionPattern>(std::move(rewrite), patterns.getContext());
}

LogicalResult settle(Region &region, RewritePatternSet patterns, GreedyRewriteConfig config) {
  if (succeeded(applyPatternsGreedily(region, std::move(patterns), config)))
    return success();
  return region.getParentOp()->emitError(
      "the rewrite rules did not settle\nThis is a fault in skerry; please report it.");
}

} // namespace skerry
