// The index table of a sliding window, which the convolution and pooling kernels share.
#pragma once

#include "tensor/shape.h"

#include <vector>

namespace skerry::kernels {

/// How a window slides along one spatial axis.
struct Slide {
  int64_t inputSize, outputSize, windowSize, stride, dilation, padBefore;
};

/// Which input position each tap of a window reads, at each output position. With this table,
/// convolutions and pools of any rank, stride and padding are one loop each.
class Taps {
public:
  static constexpr int64_t kPadding = -1;

  /// If `isTransposed`, data flows from the slides' output to their input.
  explicit Taps(ArrayRef<Slide> slides, bool isTransposed = false);

  /// Positions count row-major through the spatial axes of one image.
  ArrayRef<int64_t> at(int64_t outputPosition) const {
    return {positions.data() + outputPosition * tapCount, static_cast<size_t>(tapCount)};
  }

  /// Channels last.
  Shape resultShape(int64_t images, int64_t channels) const;

  int64_t inputCount = 1, outputCount = 1, tapCount = 1;
  bool isPointwise = true; // each position reads itself alone

private:
  Shape outputSizes;
  std::vector<int64_t> positions = {0};
};

} // namespace skerry::kernels
