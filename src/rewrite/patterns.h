// Rules and other rewrites under MLIR's pattern drivers.
#pragma once

#include "rewrite/rules.h"

#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace skerry {

/// For a change to more than one op, or to an op in place, which a rule cannot make.
using Rewrite = std::function<LogicalResult(Operation *, PatternRewriter &)>;

/// Adds `rewrite` for the ops of `spec`, or without one for all ops.
void addPattern(RewritePatternSet &patterns, Rewrite rewrite, const OpSpec *spec = nullptr);

/// Adds `rules`, which must outlive the patterns.
void addRulePattern(const Rules &rules, RewritePatternSet &patterns);

/// Rewrites the ops in `region` until no pattern applies. It is an error if that never happens.
LogicalResult rewriteToFixedPoint(Region &region, RewritePatternSet patterns,
                                  GreedyRewriteConfig config = {});

/// Like `Rules::applyTo`, but constants move to the start of the function and equal ones become
/// one, as in MLIR's own passes.
LogicalResult applyAndMergeConstants(const Rules &rules, FuncOp function);

/// Like `Rules::applyTo`, but takes each op's types as they are declared: they are neither checked
/// against its shape rule nor refined, and all its rules run whatever the ranks. That suits only
/// rules which check what they rely on.
LogicalResult applyAsDeclared(const Rules &rules, FuncOp function);

} // namespace skerry
