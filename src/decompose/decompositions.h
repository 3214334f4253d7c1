// Rules that spell a `tf` op in more basic ones.
#pragma once

#include "rewrite/terms.h"

namespace skerry::decompose {

void addElementwiseDecompositions(RuleSet &rules);
void addGradientDecompositions(RuleSet &rules);
void addImageDecompositions(RuleSet &rules);
void addMovementDecompositions(RuleSet &rules);
void addQuantizationDecompositions(RuleSet &rules);
void addSoftmaxDecompositions(RuleSet &rules);

/// All of the above.
const RuleSet &getBasicDecompositions();

/// Formulas for the functions beyond the exponential, the logarithm and the sine.
const RuleSet &getSpecialFunctions();

/// Rules that leave `ReadVariableOp` and `AssignVariableOp` as the only ops on a variable.
const RuleSet &getResourceDecompositions();

void addOptimizerDecompositions(RuleSet &rules);

/// The value of the variable `handle`, whose elements are like those of `model`.
Term readVariable(Value handle, Value model, Emitter &e);
void writeVariable(Value handle, Term value);

/// The evenly spaced levels that a `FakeQuant` op rounds to. They are its range, moved a little so
/// that zero is one of them.
struct FakeQuantLevels {
  static Expected<FakeQuantLevels> of(TableOp op, Emitter &e);

  Term first, last, step, perStep;
};

enum class EinsumOperands : uint8_t {
  AsGiven,
  Arranged, // they may swap sides or be multiplied transposed, if that spares a transpose
};

/// An einsum on ranked operands as a batched matrix product, between transposes and reshapes.
Outcome decomposeEinsum(tf::EinsumOp op, EinsumOperands operands, Emitter &e);

/// The gradient `dy`, taken back through the root that gave `y`.
Term sqrtGradient(Term y, Term dy);
Term rsqrtGradient(Term y, Term dy);

/// The slope of SELU above zero, and the size of its limit below.
constexpr double kSeluScale = 1.0507009873554805, kSeluLimit = 1.7580993408473768;

} // namespace skerry::decompose
