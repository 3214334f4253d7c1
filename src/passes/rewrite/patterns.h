#pragma once

#include "passes/rewrite/rules.h"

#include "mlir/IR/PatternMatch.h"

namespace skerry {

/// Lets any of MLIR's drivers apply `rules`, which must outlive the patterns.
void addRulePattern(const Rules &rules, RewritePatternSet &patterns);

/// Like `Rules::applyTo`, but constants move to the start of the function and equal ones become
/// one, as in MLIR's own passes.
LogicalResult applyAndMergeConstants(const Rules &rules, FuncOp function);

} // namespace skerry
