// What the files of lowering rules share.
#pragma once

#include "dialects/tfl/ops.h"
#include "passes/rewrite/match.h"
#include "passes/rewrite/rules.h"

namespace skerry::lower {

/// Each family of ops has two kinds of rule.
///
/// A decomposition spells an op in other `tf` ops, whose shapes are inferred and whose constants
/// are folded. A legalization makes the `tfl` op that matches, and may rely on the decompositions
/// having had their turn.
void addEinsumDecompositions(Rules &rules);
void addElementwiseDecompositions(Rules &rules);
void addNormalizationDecompositions(Rules &rules);
void addShapeDecompositions(Rules &rules);
void addWindowDecompositions(Rules &rules);

void addConvolutionLegalizations(Rules &rules);
void addElementwiseLegalizations(Rules &rules);
void addImageLegalizations(Rules &rules);
void addJoiningLegalizations(Rules &rules);
void addMatmulLegalizations(Rules &rules);
void addReductionLegalizations(Rules &rules);
void addShapeLegalizations(Rules &rules);
void addSlicingLegalizations(Rules &rules);

/// Rules on `tfl` ops that work around the kernels' limits on element types and ranks.
void addRuntimeLimitRules(Rules &rules);

/// Rules that recognize activations which frameworks spell in several ops.
void addActivationIdioms(Rules &rules);

const Rules &getDecompositions();

/// The decompositions, the legalizations and the rules for the runtime's limits.
const Rules &getLowerings();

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
