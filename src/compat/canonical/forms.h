// What the files of canonical forms share.
#pragma once

#include "rewrite/patterns.h"
#include "rewrite/terms.h"

namespace skerry::compat {

void addArithmeticFolds(RuleSet &rules);
void addShapeFolds(RuleSet &rules);

void addArithmeticForms(RuleSet &rules);
void addLogicForms(RuleSet &rules);
void addNewerOps(RuleSet &rules);
void addShapeForms(RuleSet &rules);
void addControlFlowForms(RuleSet &rules);
void addJoiningForms(RuleSet &rules);
void addStateForms(RuleSet &rules);

// These change more than one op, or an op in place, which a rule cannot.
void addControlFlowPatterns(RewritePatternSet &patterns);
void addJoiningPatterns(RewritePatternSet &patterns);
void addStatePatterns(RewritePatternSet &patterns);

/// Adds `rule` for every op that broadcasts its operands against each other.
void addForBroadcastingOps(RuleSet &rules, const RuleSet::Function &rule);

/// The op without those of the `Op`s before it that only repeat what it would broadcast anyway.
/// `Op` is `Tile` or `BroadcastTo`.
template <typename Op>
Outcome absorbRepetition(TableOp op, Emitter &e);

/// The value that the result of `op` equals, because `op` moves nothing or undoes a transpose; or
/// null.
Value findUntransposed(tf::TransposeOp op);

/// The product of the matrices `x` and `y`, which are taken as the batched product `op` takes its
/// own.
Term multiplyMatrices(TableOp op, Term x, Term y);

} // namespace skerry::compat
