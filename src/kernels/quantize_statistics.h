// What calibration learns about a tensor.
#pragma once

#include "kernels/quantize.h"

#include <vector>

namespace skerry::kernels {

/// A score below this is masked, for which frameworks add -10,000 or less.
constexpr float kMasked = -9000;

/// The range of each channel, over many float32 tensors.
class ChannelProfile {
public:
  /// The elements of each tensor cycle through `channels`. They take memory only once a tensor has
  /// filled them, since a file may declare any number.
  explicit ChannelProfile(size_t channels = 1) : channelCount(channels) {}

  void add(const Tensor &tensor);
  /// As if each channel had been multiplied by its factor, which is positive.
  void scale(ArrayRef<float> factors);

  size_t channels() const { return channelCount; }
  /// How many values of each channel were seen.
  int64_t rows() const { return rowCount; }
  /// These two need a row. The range of a channel contains zero, and its extent need not.
  Range rangeOf(size_t channel) const { return Range().joined(extentOf(channel)); }
  Range extentOf(size_t channel) const { return {lows[channel], highs[channel]}; }
  /// It contains zero, and is not finite if a value was not.
  Range range() const;
  /// Whether all values are one of a few numbers, as in a mask.
  bool hasFewLevels() const { return levels.size() <= kFewLevels; }

private:
  static constexpr size_t kFewLevels = 3;

  size_t channelCount;
  SmallVector<float, kFewLevels + 1> levels; // the first distinct values
  std::vector<float> lows, highs;
  int64_t rowCount = 0;
  bool hasNan = false;
};

/// How the values of many float32 tensors spread over a range that is known beforehand.
class Histogram {
public:
  /// `total` values lie in `range`. Only a fair share of them need be added.
  Histogram(Range range, int64_t total) : range(range), total(total), counts(kBins) {}

  void add(const Tensor &tensor);

  /// The range whose `steps` equal steps give the least squared error on tensors like those seen.
  /// It clips rare values where there are many, and leaves room for larger ones where there are
  /// few.
  Range findBestRange(int64_t steps, bool isSymmetric) const;

  /// The least magnitude of any value that was added.
  float nearestToZero() const { return nearest; }

private:
  static constexpr int kBins = 1024;

  /// The mean squared error from clipping at `sign * bound`.
  double clippingError(double sign, double bound) const;

  Range range;
  int64_t total, added = 0;
  float nearest = INFINITY;
  std::vector<int64_t> counts; // without zeros, which always quantize exactly
  std::vector<Range> extremes; // of each tensor
};

/// `input` with its elements clamped to `range`.
Tensor clampTo(const Tensor &input, Range range);

/// `logits` with each element raised to at most `depth` below the largest of its row, where softmax
/// gives it next to nothing anyway. A row that a mask has made all equal counts as if that were
/// zero.
Tensor raiseLogits(const Tensor &logits, float depth);

} // namespace skerry::kernels
