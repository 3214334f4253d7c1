// The parts of decompositions that other rules build on.
#pragma once

#include "rewrite/terms.h"
#include "shapes/window.h"

namespace skerry::decompose {

/// The rule that replaces an op by `function` of its operands.
Rules::Function formula(Term (*function)(Term));
Rules::Function formula(Term (*function)(Term, Term));

/// For a formula that is as exact as float32 is: a float16 op runs in that, and a float64 one is
/// refused.
RuleSet::Function inFloat32(Term (*function)(Term));

/// `ifLess` where `x < limit`, and `otherwise` elsewhere.
inline Term choose(Term x, double limit, Term ifLess, Term otherwise) {
  return x.emitter->select(apply<tf::LessOp>(x, limit), ifLess, otherwise);
}

inline Term isZero(Term x) { return apply<tf::EqualOp>(x, scalarLike(0, x)); }
inline Term roundHalfUp(Term x) { return apply<tf::FloorOp>(x + 0.5); }

/// 1 where dividing `x` by `y` rounds differently toward zero than downward, and 0 elsewhere.
Term roundsUp(Term x, Term y);

/// The `count` largest along the last axis, and their int32 places. Equal ones keep their order.
std::pair<Term, Term> sortFalling(Term x, Value count);

/// [batch, row, column, tap, channel], with `outside` for the taps beyond the image.
Term gatherWindows(Value image, const Window &window, double outside, Emitter &e);

bool isDilated(TableOp convolution);

/// A convolution, or a transposed one, with each group of channels by itself.
Outcome splitGroups(TableOp op, Emitter &e);

/// A cumulative sum or product in log2(length) steps.
Outcome scanByDoubling(TableOp op, Emitter &e);

Outcome reverseByGather(tf::ReverseSequenceOp op, Emitter &e);

/// These need a constant block shape.
Outcome spaceToBatchByTranspose(tf::SpaceToBatchNDOp op, Emitter &e);
Outcome batchToSpaceByTranspose(tf::BatchToSpaceNDOp op, Emitter &e);

/// `x` to the power of `count`, which is positive, by squaring.
Term raiseToCount(Term x, uint64_t count);

Value swapLastAxes(Value matrices, Emitter &e);

/// `x` cut, or padded with zeros, to `length` along `axis`.
Term fitTo(Value x, int64_t axis, int64_t length, Emitter &e);

/// The single-precision Fourier transform `op`, with matrices of sines and cosines.
Value fourierByMatrices(TableOp op, ArrayRef<int64_t> lengths, Emitter &e);

/// Rules that leave `ReadVariableOp` and `AssignVariableOp` as the only ops on a variable.
const RuleSet &getResourceDecompositions();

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
