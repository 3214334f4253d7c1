// Resolves the operands and masks of a slice into one range for each axis.
#pragma once

#include "dialects/table/table_op.h"
#include "shapes/infer.h"

namespace skerry {

/// What a slice takes from one axis, with Python's meaning: bounds may be negative or too large.
struct AxisRange {
  std::optional<Dim> begin, end; // nothing means as far as the axis goes
  Dim step = 1;
  bool isDropped = false; // the element at `begin` is taken, and the axis goes
  int64_t entry = 0;      // the place of these bounds in the op's operands

  bool isWhole() const { return (!begin || *begin == 0) && !end && step == 1 && !isDropped; }
  bool isStatic() const;

  /// `end`, which for a dropped axis is just past `begin`.
  std::optional<Dim> getEnd() const {
    Dim next = begin.value_or(0) + 1;
    return !isDropped ? end : next == 0 ? std::nullopt : std::optional(next);
  }

  /// The first index taken from an axis of `size`, and how many are taken.
  std::pair<Dim, Dim> resolve(Dim size) const;
};

/// A `Slice` or a `StridedSlice` with its masks and its ellipsis resolved.
struct SlicePlan {
  /// Gives nothing if it is not known how many entries the slice has.
  static Expected<std::optional<SlicePlan>> of(TableOp op, const OperandFacts &operands);

  SmallVector<AxisRange, 4> axes; // one for each axis of the input
  Ints newAxes;                   // the axes of size 1 that the result gains, by position in it

  Dims resultShape(ArrayRef<Dim> input) const;
};

} // namespace skerry
