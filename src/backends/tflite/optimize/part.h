// Describes a static strided slice of a tensor, so that rewrites can compare and move slices.
#pragma once

#include "backends/tflite/optimize/values.h"
#include "shapes/slice_plan.h"

namespace skerry::optimize {

/// Whether each entry of the bounds of `op` is a range of positions along its own axis.
bool slicesAxisByAxis(tfl::StridedSliceOp op);

/// Evenly spaced positions along some static axes of a tensor, the first or the last position along
/// some dynamic ones, and all along the others. By default, the whole tensor.
class Part {
public:
  /// These give nothing unless the part has elements, in their order.
  static std::optional<Part> of(ArrayRef<int64_t> shape, ArrayRef<AxisRange> ranges);
  static std::optional<Part> of(tfl::SliceOp op);
  static std::optional<Part> of(tfl::StridedSliceOp op);

  bool operator==(const Part &) const = default;

  bool isWhole() const { return cutsMade.empty(); }
  bool cuts(int64_t axis) const { return findCut(axis); }
  int64_t stepAlong(int64_t axis) const { return cuts(axis) ? findCut(axis)->step : 1; }

  /// The part of `operand` that broadcasts to this part of `result`, if that is known.
  std::optional<Part> beforeBroadcast(Value operand, Value result) const;

  /// The type of this part of `value`.
  Type typeIn(Value value) const;

  /// How many elements of `value` it holds if dynamic sizes are 1.
  double countIn(Value value) const;

  /// How many elements of `value` it leaves out, if the dynamic axes that it cuts have a usual
  /// size.
  double countLeftOutOf(Value value) const;

  /// This part of `value`, which is `value` itself if that has the part's shape.
  Value takeFrom(Value value, Emitter &e) const;

private:
  /// It leaves out at least one position of its axis.
  struct Cut {
    int64_t axis, first, count, step; // `first` is -1 for the last of a dynamic axis

    bool operator==(const Cut &) const = default;
  };

  static std::optional<Part> of(ArrayRef<int64_t> shape, ArrayRef<AxisRange> ranges,
                                ArrayRef<int64_t> resultShape);

  const Cut *findCut(int64_t axis) const;

  SmallVector<Cut, 2> cutsMade;
};

} // namespace skerry::optimize
