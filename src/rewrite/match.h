// Helpers with which a rewrite proves its preconditions. A shape that happens to fit is no proof.
#pragma once

#include "dialects/tf_type/constants.h"

namespace skerry {

inline bool hasRank(Value value, int64_t rank) { return isRanked(value) && rankOf(value) == rank; }
inline bool hasStaticShape(Value value) { return isRanked(value) && isStatic(shapeOf(value)); }
inline bool isFloat(Value value) { return kFloats.contains(dtypeOf(value)); }

/// The `Op` that defines `value`, if the value has one use and that is in the same block.
template <typename Op>
Op findSoleProducer(Value value) {
  return value.hasOneUse() && value.user_begin()->getBlock() == value.getParentBlock()
             ? value.getDefiningOp<Op>()
             : Op();
}

/// Whether broadcasting `value` against a tensor of `shape` leaves its shape as it is, at all
/// sizes.
bool keepsShape(Value value, ArrayRef<int64_t> shape);

/// A binary op's constant operand, which does not broadcast the other to a larger shape.
struct ConstantOperand {
  Value other, constant;
  bool isOnLeft;

  static std::optional<ConstantOperand> of(Operation *binary);
};

/// The same, where all elements of the constant are `number`.
struct NumberOperand {
  Value other;
  double number;
  bool isOnLeft;

  static std::optional<NumberOperand> of(Operation *binary);
};

/// The vector of `channels` numbers that has the effect of `constant`, if `constant` is applied to
/// a tensor of `shape` whose elements cycle through that many channels, and depends only on the
/// channel.
std::optional<Tensor> findPerChannel(Value constant, ArrayRef<int64_t> shape, int64_t channels);

/// The operand of a reshape that gives `shape` at every size, with -1 for its one dynamic
/// dimension.
std::optional<Ints> findConstantTarget(ArrayRef<int64_t> shape);

/// The elements of `order`, if it is a constant that names each axis once.
std::optional<Ints> findPermutation(Value order);

/// The order that undoes a transpose by `order`.
Ints inverseOf(ArrayRef<int64_t> order);

/// Whether transposing a tensor of `shape` by `order` moves only axes of size 1.
bool keepsElementOrder(ArrayRef<int64_t> shape, ArrayRef<int64_t> order);

/// Whether each of `numbers` is at most `limit` away from zero.
bool isWithin(double limit, const Tensor &numbers);

/// Whether the two are equal but for the rounding of a constant that was typed with fewer digits.
inline bool isClose(double left, double right) {
  return std::abs(left - right) <= 1e-6 * std::abs(right);
}

} // namespace skerry
