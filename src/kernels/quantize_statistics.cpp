#include "kernels/quantize_statistics.h"

#include "kernels/vectors.h"

#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

namespace skerry::kernels {

void ChannelProfile::add(const Tensor &tensor) {
  size_t count = channels(), rows = count > 0 ? tensor.count() / count : 0;
  if (rows == 0)
    return;
  ArrayRef<float> values = tensor.values<float>().take_front(rows * count);
  rowCount += static_cast<int64_t>(rows);
  for (const float *value = values.begin(); value != values.end() && hasFewLevels(); ++value)
    if (!llvm::is_contained(levels, *value))
      levels.push_back(*value);

  // Short rows are taken several at a time, to fill the vectors.
  size_t span = count * std::clamp<size_t>(512 / count, 1, rows);
  std::vector<float> spanLows(span, INFINITY), spanHighs(span, -INFINITY);
  withWidestVectors([&]() __attribute__((always_inline)) {
    float *__restrict low = spanLows.data(), *__restrict high = spanHighs.data();
    int nans = 0;
    for (size_t done = 0; done < values.size(); done += span) {
      const float *next = &values[done];
      for (size_t i = 0, length = std::min(span, values.size() - done); i < length; ++i) {
        low[i] = next[i] < low[i] ? next[i] : low[i];
        high[i] = next[i] > high[i] ? next[i] : high[i];
        nans |= std::isnan(next[i]) ? 1 : 0;
      }
    }
    hasNan |= nans != 0;
  });
  lows.resize(count, INFINITY);
  highs.resize(count, -INFINITY);
  for (size_t first = 0; first < span; first += count)
    for (size_t i = 0; i < count; ++i) {
      lows[i] = std::min(lows[i], spanLows[first + i]);
      highs[i] = std::max(highs[i], spanHighs[first + i]);
    }
}

void ChannelProfile::scale(ArrayRef<float> factors) {
  for (auto [low, high, factor] : llvm::zip(lows, highs, factors)) {
    low *= factor;
    high *= factor;
  }
}

Range ChannelProfile::range() const {
  if (rowCount == 0)
    return {};
  float low = *llvm::min_element(lows);
  return Range().joined({low, hasNan || std::isinf(low) ? HUGE_VAL : *llvm::max_element(highs)});
}

void Histogram::add(const Tensor &tensor) {
  auto low = static_cast<float>(range.low);
  auto perBin = static_cast<float>(kBins / (range.high - range.low));
  // Finding the bins apart from counting lets it vectorize. Zeros take turns in some spare bins,
  // since each count of one bin waits for the last.
  constexpr int kChunk = 256, kSpareBins = 16;
  std::array<int32_t, kChunk> bins;
  auto least = std::bit_cast<int32_t>(nearest); // positive floats are ordered as their bits are
  counts.resize(kBins + kSpareBins);
  withWidestVectors([&]() __attribute__((always_inline)) {
    for (ArrayRef<float> rest = tensor.values<float>(); !rest.empty();) {
      int count = static_cast<int>(std::min<size_t>(rest.size(), kChunk)), leastHere = least;
      for (int i = 0; i < count; ++i) {
        float place = std::min(kBins - 1.0F, std::max(0.0F, (rest[i] - low) * perBin));
        bins[i] = rest[i] != 0 ? static_cast<int>(place) : kBins + i % kSpareBins;
        leastHere = std::min(leastHere, std::bit_cast<int32_t>(std::abs(rest[i])));
      }
      for (int64_t *tally = counts.data(); int bin : ArrayRef(bins).take_front(count))
        ++tally[bin];
      least = leastHere;
      rest = rest.drop_front(count);
    }
  });
  counts.resize(kBins);
  nearest = std::bit_cast<float>(least);
  added += tensor.count();
  extremes.push_back(findRanges(tensor).front());
}

double Histogram::clippingError(double sign, double bound) const {
  // Large values carry more of a layer's meaning than their share of its squared error.
  constexpr double kClippingWeight = 2;
  double error = 0, width = (range.high - range.low) / kBins;
  for (int bin = 0; bin < kBins; ++bin) {
    double excess = std::max(0.0, sign * (range.low + (bin + 0.5) * width) - bound);
    error += static_cast<double>(counts[bin]) * excess * excess;
  }

  // Among as many new values, one is likely to exceed the largest so far. The tensors' extremes
  // follow a Gumbel distribution, whose scale is the average excess.
  double sum = 0, squares = 0, count = static_cast<double>(extremes.size());
  for (Range extreme : extremes) {
    double end = sign > 0 ? extreme.high : extreme.low;
    sum += end;
    squares += end * end;
  }
  double variance = std::max(0.0, squares - sum * sum / count) / std::max(count - 1, 1.0);
  double tail = std::sqrt(6 * variance) / std::numbers::pi;
  double room = bound - (sign > 0 ? range.high : -range.low);
  double unseen = room < 0   ? (tail - room) * (tail - room) + tail * tail
                  : tail > 0 ? 2 * tail * tail * std::exp(-room / tail)
                             : 0;
  return kClippingWeight * error / static_cast<double>(added) + unseen / static_cast<double>(total);
}

Range Histogram::findBestRange(int64_t steps, bool isSymmetric) const {
  if (added == 0)
    return range;
  // Bounds go by sixteenths of an octave. The tail is a rough guess, so 8 bits spend at most a
  // fifth of their range on it; 16 bits can afford four times the range.
  int mostPower = steps > 255 ? 32 : 4;
  struct End {
    double bound, error;
  };
  auto tryEnds = [&](double sign, double seen) {
    std::vector<End> ends;
    for (int power = -48; power <= mostPower; ++power) {
      double bound = (isSymmetric ? range.reach() : seen) * std::exp2(power / 16.0);
      ends.push_back({bound, clippingError(sign, bound)});
    }
    return ends;
  };
  double rounded =
      static_cast<double>(std::reduce(counts.begin(), counts.end())) / static_cast<double>(added);
  Range best = range;
  double least = HUGE_VAL;
  std::vector<End> highs = tryEnds(1, range.high);
  for (End low : tryEnds(-1, -range.low))
    for (End high : highs) {
      double step = (low.bound + high.bound) / static_cast<double>(steps);
      double error = rounded * step * step / 12 + low.error + high.error;
      if (error < least && (!isSymmetric || low.bound == high.bound)) {
        least = error;
        best = {-low.bound, high.bound};
      }
    }
  return best;
}

Tensor clampTo(const Tensor &input, Range range) {
  const float *values = input.values<float>().begin();
  auto low = static_cast<float>(range.low), high = static_cast<float>(range.high);
  return Tensor::generate<float>(
      input.shape(), [=](int64_t i) { return std::min(std::max(values[i], low), high); });
}

Tensor raiseLogits(const Tensor &logits, float depth) {
  size_t width = logits.rank() ? logits.shape().back() : 1;
  return Tensor::create(DType::F32, logits.shape(), [&](char *bytes) {
    auto *output = reinterpret_cast<float *>(bytes);
    for (ArrayRef<float> rest = logits.values<float>(); !rest.empty();
         rest = rest.drop_front(width)) {
      float largest = *llvm::max_element(rest.take_front(width));
      bool isMasked = largest < kMasked && llvm::all_equal(rest.take_front(width));
      float floor = (isMasked ? 0 : largest) - depth;
      output = llvm::transform(rest.take_front(width), output,
                               [=](float value) { return std::max(value, floor); });
    }
  });
}

} // namespace skerry::kernels
