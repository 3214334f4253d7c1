#include "kernels/quantize.h"

#include "kernels/cast.h"
#include "kernels/float_pieces.h"
#include "kernels/parallel.h"
#include "kernels/vectors.h"

#include <cmath>

namespace skerry::kernels {

namespace {

/// How the elements of a tensor cycle through the indices of an axis, or through its blocks.
struct Channels {
  size_t count = 1, runLength;

  Channels(const Tensor &tensor, std::optional<int64_t> axis) : runLength(tensor.count()) {
    if (axis) {
      count = tensor.shape()[*axis];
      runLength = elementCount(tensor.shape().drop_front(*axis + 1));
    }
  }

  Channels(const Tensor &tensor, const QuantParams &params) : Channels(tensor, params.axis) {
    if (params.blockSize) {
      count = params.scales.size();
      runLength = params.blockSize;
    }
  }

  /// Calls `visit(channel, index, run)` for each run of `values`, which start at `first`.
  template <typename T, typename Visit>
  void forEachRun(size_t first, ArrayRef<T> values, Visit visit) const {
    size_t channel = first / runLength % count, length = runLength - first % runLength;
    for (size_t done = 0; done < values.size(); done += length, length = runLength) {
      visit(channel, first + done, values.drop_front(done).take_front(length));
      channel = channel + 1 == count ? 0 : channel + 1;
    }
  }
};

template <typename Visit>
void forEachRun(const Tensor &tensor, std::optional<int64_t> axis, Visit visit) {
  Channels channels(tensor, axis);
  forEachPiece(*tensor.storage(), 0, tensor.count(), [&](size_t first, ArrayRef<float> values) {
    channels.forEachRun(first, values, visit);
  });
}

/// Finds the range of some floats, which contains zero, and is infinite if one is not finite.
struct RangeLoop {
  template <int Lanes>
  [[gnu::always_inline]] void run() const {
    Floats<Lanes> lows = {}, highs = {}, poisons = {}; // zero times an infinity or a NaN is NaN
    for (size_t done = 0; done < values.size(); done += Lanes) {
      Floats<Lanes> next = {};
      if (values.size() - done >= Lanes)
        memcpy(&next, &values[done], sizeof(next));
      else
        memcpy(&next, &values[done], (values.size() - done) * sizeof(float));
      lows = next < lows ? next : lows;
      highs = next > highs ? next : highs;
      poisons += next * 0;
    }
    bool isFinite = !std::isnan(__builtin_reduce_maximum(poisons));
    range = {__builtin_reduce_min(lows), isFinite ? __builtin_reduce_max(highs) : HUGE_VAL};
  }

  ArrayRef<float> values;
  Range &range;
};

Range findRange(ArrayRef<float> values) {
  Range range;
  if (values.size() < 64)
    RangeLoop{values, range}.run<4>();
  else
    runWithWidestVectors(RangeLoop{values, range});
  return range;
}

/// Quantizes with the parameters of one channel.
struct Rounder {
  /// These keep the conversions to integers defined, whatever parameters a file states.
  static constexpr double kMostInteger = 0x1p62, kMostZeroPoint = 0x1p30;

  double perStep, zeroPoint, lowest, highest;

  Rounder(const QuantParams &params, size_t channel)
      : perStep(1 / params.scales[channel]),
        zeroPoint(limit(params.zeroPoints[channel], kMostZeroPoint)),
        lowest(limit(params.lowest, kMostInteger) - zeroPoint),
        highest(limit(params.highest, kMostInteger) - zeroPoint) {}

  static double limit(int64_t integer, double most) {
    return std::clamp(static_cast<double>(integer), -most, most);
  }

  /// Steps from the zero point.
  template <typename Integer>
  Integer steps(float value) const {
    double exact = std::min(highest, std::max(lowest, value * perStep));
    return static_cast<Integer>(exact + std::copysign(0.5, exact));
  }
};

/// A recipe that turns each float of `source` into a `T`.
template <typename T>
class ConvertedStorage : public Storage {
public:
  explicit ConvertedStorage(const Tensor &input)
      : Storage(input.count() * sizeof(T)), source(input.storage()) {}

  size_t granule() const final {
    return std::lcm(source->granule(), sizeof(float)) / sizeof(float) * sizeof(T);
  }

  StringRef read(size_t offset, MutableArrayRef<char> scratch) const final {
    size_t first = offset / sizeof(T);
    auto *output = reinterpret_cast<T *>(scratch.begin());
    forEachPiece(*source, first, first + scratch.size() / sizeof(T),
                 [&](size_t index, ArrayRef<float> values) {
                   convert(index, values, output + (index - first));
                 });
    return {scratch.begin(), scratch.size()};
  }

  void release() const final { source->release(); }

private:
  virtual void convert(size_t first, ArrayRef<float> values, T *output) const = 0;

  StorageRef source;
};

template <typename T>
class QuantizedStorage final : public ConvertedStorage<T> {
public:
  QuantizedStorage(const Tensor &input, const QuantParams &params)
      : ConvertedStorage<T>(input), channels(input, params), params(params) {}

private:
  void convert(size_t first, ArrayRef<float> values, T *output) const override {
    using Integer = std::conditional_t<sizeof(T) < sizeof(int32_t), int32_t, int64_t>;
    channels.forEachRun(first, values, [&](size_t channel, size_t index, ArrayRef<float> run) {
      Rounder rounder(params, channel);
      T *__restrict target = output + (index - first);
      for (size_t i = 0; i < run.size(); ++i)
        target[i] = static_cast<T>(rounder.steps<Integer>(run[i]) +
                                   static_cast<Integer>(rounder.zeroPoint));
    });
  }

  Channels channels;
  QuantParams params;
};

class Float16Storage final : public ConvertedStorage<uint16_t> {
public:
  using ConvertedStorage::ConvertedStorage;

private:
  void convert(size_t, ArrayRef<float> values, uint16_t *output) const override {
    llvm::transform(values, output, round);
  }

  /// To the nearest, halves to even, and without branches so that the loop vectorizes.
  static uint16_t round(float value) {
    constexpr uint32_t kSmallestNormal = 113U << 23, kTooLarge = 143U << 23, kInfinity = 255U << 23;
    auto bits = std::bit_cast<uint32_t>(std::abs(value));
    // Adding 0.5 leaves a subnormal's digits at the low end of the mantissa.
    uint32_t subnormal =
        std::bit_cast<uint32_t>(std::abs(value) + 0.5F) - std::bit_cast<uint32_t>(0.5F);
    uint32_t normal = (bits - (112U << 23) + 0xfff + (bits >> 13 & 1)) >> 13;
    uint32_t finite = bits < kSmallestNormal ? subnormal : normal;
    uint32_t other = bits > kInfinity ? 0x7e00 : 0x7c00;
    return (bits < kTooLarge ? finite : other) | (std::bit_cast<uint32_t>(value) >> 16 & 0x8000);
  }
};

/// A recipe for the floats that integers stand for. `T` is what they are read as.
template <typename T>
class DequantizedStorage final : public Storage {
public:
  DequantizedStorage(const Tensor &stored, const QuantParams &params)
      : Storage(stored.count() * sizeof(float)), stored(stored), channels(stored, params),
        scales(params.scales.begin(), params.scales.end()) {
    if (!llvm::all_of(params.zeroPoints, std::logical_not()))
      zeroPoints.assign(params.zeroPoints.begin(), params.zeroPoints.end());
  }

  size_t granule() const override { return sizeof(float); }

  StringRef read(size_t offset, MutableArrayRef<char> scratch) const override {
    size_t first = offset / sizeof(float);
    auto convert = [&](size_t channel, size_t index, ArrayRef<T> run) {
      float scale = scales[channel], zero = zeroPoints.empty() ? 0 : zeroPoints[channel];
      llvm::transform(run, reinterpret_cast<float *>(scratch.begin()) + (index - first),
                      [=](T integer) { return (static_cast<float>(integer) - zero) * scale; });
    };
    if (!scratch.empty())
      channels.forEachRun(first, stored.values<T>().slice(first, scratch.size() / sizeof(float)),
                          convert);
    return {scratch.begin(), scratch.size()};
  }

private:
  Tensor stored;
  Channels channels;
  std::vector<float> scales, zeroPoints; // none of the latter if all are zero
};

} // namespace

SmallVector<Range, 1> findRanges(const Tensor &input, std::optional<int64_t> axis) {
  SmallVector<Range, 1> ranges(Channels(input, axis).count);
  forEachRun(input, axis, [&](size_t channel, size_t, ArrayRef<float> run) {
    ranges[channel] = ranges[channel].joined(findRange(run));
  });
  return ranges;
}

std::vector<double> sumAlong(const Tensor &input, int64_t axis, ArrayRef<float> factors) {
  std::vector<double> sums(input.shape()[axis]);
  forEachRun(input, axis, [&](size_t channel, size_t index, ArrayRef<float> run) {
    for (float value : run)
      sums[channel] += double{value} * factors[index++ % factors.size()];
  });
  return sums;
}

Tensor quantize(const Tensor &input, const QuantParams &params, DType dtype) {
  auto as = [&]<typename T>(T) {
    return Tensor(dtype, input.shape(), std::make_shared<QuantizedStorage<T>>(input, params));
  };
  switch (sizeOf(dtype)) {
  case 1:
    return as(int8_t{});
  case 2:
    return as(int16_t{});
  case 4:
    return as(int32_t{});
  default:
    return as(int64_t{});
  }
}

Tensor dequantize(const Tensor &stored, const QuantParams &params) {
  bool fitsInt8 = stored.dtype() == DType::I8 || isSubByte(stored.dtype());
  if (fitsInt8)
    return {DType::F32, stored.shape(),
            std::make_shared<DequantizedStorage<int8_t>>(stored, params)};
  return {DType::F32, stored.shape(),
          std::make_shared<DequantizedStorage<float>>(cast(stored, DType::F32), params)};
}

Tensor roundToSteps(const Tensor &input, const QuantParams &params) {
  DType dtype = params.highest <= INT8_MAX ? DType::I8 : DType::I32;
  return materialize(dequantize(materialize(quantize(input, params, dtype)), params));
}

Tensor roundRowsToInt8(const Tensor &input, int64_t rowLength) {
  Tensor rows = input.reshaped({input.count() / rowLength, rowLength});
  QuantParams params{.axis = 0, .lowest = INT8_MIN, .highest = INT8_MAX};
  for (Range range : findRanges(rows, 0)) {
    if (!range.isFinite())
      return input;
    double scale = range.span() > 0 ? range.span() / UINT8_MAX : 1;
    params.scales.push_back(scale);
    params.zeroPoints.push_back(std::lround(INT8_MIN - range.low / scale));
  }
  return roundToSteps(rows, params).reshaped(input.shape());
}

Tensor toFloat16(const Tensor &input) {
  return {DType::F16, input.shape(), std::make_shared<Float16Storage>(input)};
}

bool alignWithSteps(const Tensor &input, std::optional<int64_t> axis, int64_t levels,
                    MutableArrayRef<Range> ranges) {
  constexpr double kTolerance = 1e-3; // of a step
  // For each channel, the numbers of steps to its largest weight that are still possible.
  std::vector<Ints> candidates(ranges.size(), axesBetween(1, levels + 1));
  forEachRun(input, axis, [&](size_t channel, size_t, ArrayRef<float> run) {
    llvm::erase_if(candidates[channel], [&](int64_t steps) {
      double perStep = static_cast<double>(steps) / ranges[channel].reach();
      return !llvm::all_of(run, [&](float value) {
        return std::abs(std::remainder(value * perStep, 1.0)) < kTolerance;
      });
    });
  });
  bool isExact = true;
  for (auto [range, steps] : llvm::zip(ranges, candidates)) {
    isExact &= !steps.empty() || range.reach() == 0;
    if (!steps.empty())
      range.high = range.reach() * static_cast<double>(levels) / static_cast<double>(steps.back());
  }
  return isExact;
}

} // namespace skerry::kernels
