// The sliding window of a convolution or a pool, read from the op's attributes.
#pragma once

#include "dialects/table/table_op.h"
#include "shapes/dim.h"

namespace skerry {

/// How a convolution or a pool slides along one spatial axis.
struct WindowAxis {
  Dim size;
  int64_t stride = 1, dilation = 1;
  int64_t padBefore = 0, padAfter = 0; // explicit ones

  /// The distance from the first tap to the last, inclusive.
  Dim reach() const { return (size - 1) * dilation + 1; }

  bool isTrivial() const {
    return size == 1 && stride == 1 && dilation == 1 && !padBefore && !padAfter;
  }

  /// The zeros that "SAME" adds before and after `input` elements, if that is known.
  std::optional<std::pair<int64_t, int64_t>> samePadding(int64_t input) const;
};

/// The attributes that all convolutions and pools share, whatever their rank and layout.
struct Window {
  /// `filter` gives the window's size, for an op without the attribute `ksize`.
  static Expected<Window> of(TableOp op, ArrayRef<Dim> filter = {});
  /// The same, but the window may also slide along the batch or the channels.
  static Expected<Window> ofAnyAxes(TableOp op, ArrayRef<Dim> filter = {});

  int64_t rank() const { return std::ssize(axes) + 2; }
  int64_t channelAxis() const { return isChannelsFirst ? 1 : rank() - 1; }

  /// `input` with the spatial sizes that sliding the window over it gives.
  Expected<Dims> slideOver(ArrayRef<Dim> input) const;

  /// Whether the window leaves the batch and the channels alone, as TFLite's kernels do.
  bool isSpatial() const { return batch.isTrivial() && channel.isTrivial(); }

  SmallVector<WindowAxis, 3> axes;
  WindowAxis batch, channel;
  bool isChannelsFirst = false;
  bool isSame = false;
};

} // namespace skerry
