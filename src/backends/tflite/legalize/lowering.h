// What the files of lowering rules share.
#pragma once

#include "dialects/tfl/ops.h"
#include "rewrite/match.h"
#include "rewrite/rule_set.h"
#include "rewrite/rules.h"
#include "rewrite/terms.h"

namespace skerry::legalize {

struct Lowerings {
  /// These spell an op in other `tf` ops, whose shapes are inferred and whose constants are folded.
  /// They are the rules of src/decompose, and those that avoid what a kernel lacks.
  Rules decompose;

  /// Where an op has a builtin, these choose a form that runs faster or that the kernel gets right.
  Rules tune;
  /// These make the `tfl` op that matches, one for one. They also run on unchecked types of any
  /// rank (see `applyAsDeclared`).
  Rules legalize;
};

void addBitwiseRules(Lowerings &rules);
void addBlockRules(Lowerings &rules);
void addComplexRules(Lowerings &rules);
void addConvolutionRules(Lowerings &rules);
void addDetectionRules(Lowerings &rules);
void addDiagonalRules(Lowerings &rules);
void addDivisionRules(Lowerings &rules);
void addElementwiseRules(Lowerings &rules);
void addImageRules(Lowerings &rules);
void addInfinityRules(Lowerings &rules);
void addJoiningRules(Lowerings &rules);
void addMatmulRules(Lowerings &rules);
void addPowerRules(Lowerings &rules);
void addReductionRules(Lowerings &rules);
void addScatterRules(Lowerings &rules);
void addSearchRules(Lowerings &rules);
void addShapeRules(Lowerings &rules);
void addSlicingRules(Lowerings &rules);
void addSpecialFunctionRules(Lowerings &rules);
void addSpectralRules(Lowerings &rules);
void addVariableRules(Lowerings &rules);

/// Rules that work around the kernels' limits on element types and ranks.
void addRuntimeLimitRules(Lowerings &rules);
void addHighRankRules(Lowerings &rules);

/// Rules that recognize layers which frameworks spell in several ops.
void addActivationIdioms(Rules &rules);
void addNormalizationIdioms(Rules &rules);

/// The rules of all the families above but the idioms, by their kind.
const Lowerings &getFamilies();
/// All kinds of rule together, in the order of `Lowerings`.
const Rules &getLowerings();

/// Adds to `rules` those that `source` has for `Ops`.
template <typename... Ops>
void copyRulesOfAnyRank(Rules &rules, const Rules &source) {
  copyRules<Ops...>(rules, source);
  copyRules<Ops...>(rules.anyRank, source.anyRank);
}

/// Gives each constant of `function` one op, at its start.
LogicalResult gatherConstants(FuncOp function);

/// The builtin whose row names the kind of `op`, on `operands`. It inherits the other attributes.
SmallVector<Value> becomeBuiltin(TableOp op, Emitter &e, ValueRange operands,
                                 ArrayRef<Attr> attrs = {});

/// The rule that replaces an op by that builtin, one for one.
Outcome toBuiltin(TableOp op, Emitter &e);

/// The same, where all operands after the first are sizes or axes, which TFLite wants as int32.
Outcome withInt32Indices(TableOp op, Emitter &e);

/// Adds `toBuiltin`, at any rank, for each `counterpart` of a row that has no `legalize` rule yet.
void addCounterpartRules(Lowerings &rules);

} // namespace skerry::legalize
