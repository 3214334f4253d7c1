// What the files of lowering rules share.
#pragma once

#include "dialects/tfl/ops.h"
#include "passes/rewrite/match.h"
#include "passes/rewrite/rules.h"

namespace skerry::lower {

struct Lowerings {
  /// These spell an op in other `tf` ops, whose shapes are inferred and whose constants are folded.
  Rules decompose;

  /// These make the `tfl` op that matches. They may rely on the decompositions having had their
  /// turn.
  Rules legalize;
};

void addBitwiseRules(Lowerings &rules);
void addBlockRules(Lowerings &rules);
void addColorRules(Lowerings &rules);
void addComplexRules(Lowerings &rules);
void addConvolutionRules(Lowerings &rules);
void addDetectionRules(Lowerings &rules);
void addDiagonalRules(Lowerings &rules);
void addDivisionRules(Lowerings &rules);
void addEinsumRules(Lowerings &rules);
void addElementwiseRules(Lowerings &rules);
void addFakeQuantRules(Lowerings &rules);
void addFusedRules(Lowerings &rules);
void addGradientRules(Lowerings &rules);
void addImageRules(Lowerings &rules);
void addJoiningRules(Lowerings &rules);
void addMatmulRules(Lowerings &rules);
void addNormalizationRules(Lowerings &rules);
void addPatchRules(Lowerings &rules);
void addReductionRules(Lowerings &rules);
void addResampleRules(Lowerings &rules);
void addScatterRules(Lowerings &rules);
void addSearchRules(Lowerings &rules);
void addShapeRules(Lowerings &rules);
void addSlicingRules(Lowerings &rules);
void addSpecialFunctionRules(Lowerings &rules);
void addSpectralRules(Lowerings &rules);
void addSynonymRules(Lowerings &rules);
void addVariableRules(Lowerings &rules);
void addWarpRules(Lowerings &rules);
void addWindowRules(Lowerings &rules);

/// Rules that work around the kernels' limits on element types and ranks.
void addRuntimeLimitRules(Lowerings &rules);
void addHighRankRules(Lowerings &rules);

/// Rules that recognize layers which frameworks spell in several ops.
void addActivationIdioms(Rules &rules);
void addNormalizationIdioms(Rules &rules);

const Rules &getDecompositions();

/// The decompositions and the legalizations together.
const Rules &getLowerings();

/// The rule that replaces an op by `function` of its operands.
Rules::Function formula(Term (*function)(Term));
Rules::Function formula(Term (*function)(Term, Term));

inline bool isFloat(Value value) { return kFloats.contains(dtypeOf(value)); }

/// The rule for a `tf` op that is `Op` under another name.
template <typename Op>
Outcome direct(TableOp op, Emitter &e) {
  return e.become<Op>(op->getOperands());
}

/// The same, where all operands after the first are sizes or axes, which TFLite wants as int32.
template <typename Op>
Outcome withInt32Indices(TableOp op, Emitter &e) {
  SmallVector<Value> operands(op->getOperands());
  for (Value &operand : llvm::drop_begin(operands))
    operand = e.cast(operand, DType::I32);
  return e.become<Op>(operands);
}

} // namespace skerry::lower
