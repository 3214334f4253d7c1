#include "kernels/convolution.h"

#include "kernels/arithmetic.h"
#include "kernels/gemm.h"
#include "kernels/parallel.h"
#include "kernels/slicing.h"

namespace skerry::kernels {

namespace {

/// Some output positions of a depthwise convolution, counted through all images.
struct DepthwiseLoop {
  using Term = std::pair<const float *, const float *>; // the values at a tap, and its weights

  template <int Lanes>
  [[gnu::always_inline]] void run() const {
    SmallVector<Term, 25> terms(taps.tapCount);
    int64_t image = first / taps.outputCount, place = first % taps.outputCount;
    for (int64_t row = first; row < last; ++row, ++place) {
      if (place == taps.outputCount) {
        place = 0;
        ++image;
      }
      const float *pixels = input + image * taps.inputCount * channels, *weights = filter;
      Term *end = terms.begin();
      for (int64_t position : taps.at(place)) {
        if (position != Taps::kPadding)
          *end++ = {pixels + position * channels, weights};
        weights += channels;
      }
      // Several vectors at a time, as each sum must wait for the one before it.
      ArrayRef<Term> inside(terms.begin(), end);
      int64_t channel = 0;
      sumChannels<4 * Lanes>(inside, result + row * channels, channel);
      sumChannels<2 * Lanes>(inside, result + row * channels, channel);
      sumChannels<Lanes>(inside, result + row * channels, channel);
      sumChannels<4>(inside, result + row * channels, channel);
      sumChannels<1>(inside, result + row * channels, channel);
    }
  }

  /// Moves `channel` on by as many whole vectors as there are.
  template <int Lanes>
  [[gnu::always_inline]] void sumChannels(ArrayRef<Term> terms, float *target,
                                          int64_t &channel) const {
    for (; channel + Lanes <= channels; channel += Lanes) {
      Floats<Lanes> sum = {}, value, weight;
      if (!epilogue.bias.empty())
        memcpy(&sum, &epilogue.bias[channel], sizeof(sum));
      for (auto [values, weights] : terms) {
        memcpy(&value, values + channel, sizeof(value));
        memcpy(&weight, weights + channel, sizeof(weight));
        sum += value * weight;
      }
      epilogue.bounds.clamp<Lanes>(sum);
      memcpy(target + channel, &sum, sizeof(sum));
    }
  }

  const float *input, *filter;
  float *result;
  const Taps &taps;
  Epilogue epilogue;
  int64_t channels, first, last;
};

template <typename Combine>
Tensor pool(const Tensor &input, const Taps &taps, float start, bool averages, Combine combine) {
  int64_t images = input.shape().front(), channels = input.shape().back();
  const float *values = input.values<float>().begin();
  auto fillRow = [&](int64_t row, float *target) {
    std::fill_n(target, channels, start);
    int64_t image = row / taps.outputCount * taps.inputCount;
    float count = 0;
    for (int64_t position : taps.at(row % taps.outputCount)) {
      if (position == Taps::kPadding)
        continue;
      std::transform(target, target + channels, values + (image + position) * channels, target,
                     combine);
      ++count;
    }
    if (averages)
      for (float &sum : MutableArrayRef(target, channels))
        sum /= count;
  };
  return generateRows<float>(taps.resultShape(images, channels), images * taps.outputCount,
                             taps.tapCount, fillRow);
}

} // namespace

Tensor convolve(const Tensor &input, const Tensor &filter, bool areOutputsFirst, const Taps &taps,
                const Epilogue &epilogue) {
  int64_t images = input.shape().front(), channels = input.shape().back();
  int64_t outputs = areOutputsFirst ? filter.shape().front() : filter.shape().back();
  int64_t depth = filter.shape().end()[areOutputsFirst ? -1 : -2], groups = channels / depth;
  Gemm gemm{.count = groups,
            .rows = images * taps.outputCount,
            .depth = depth,
            .columns = outputs / groups,
            .leftStride = channels,
            .rightStride = areOutputsFirst ? taps.tapCount * depth : outputs,
            .resultStride = outputs,
            .isRightTransposed = areOutputsFirst,
            .bounds = epilogue.bounds,
            .taps = taps.isPointwise ? nullptr : &taps};
  const float *values = input.values<float>().begin(), *weights = filter.values<float>().begin();
  return Tensor::create(DType::F32, taps.resultShape(images, outputs), [&](char *bytes) {
    gemm.run([&](int64_t group) -> Gemm::Matrices {
      int64_t output = group * gemm.columns;
      return {values + group * depth, weights + output * (areOutputsFirst ? gemm.rightStride : 1),
              epilogue.bias.empty() ? nullptr : &epilogue.bias[output],
              reinterpret_cast<float *>(bytes) + output};
    });
  });
}

Tensor convolveDepthwise(const Tensor &input, const Tensor &filter, const Taps &taps,
                         const Epilogue &epilogue) {
  int64_t images = input.shape().front(), channels = filter.count() / taps.tapCount;
  Tensor repeated = broadcastTo(input.reshaped({input.count(), 1}),
                                {input.count(), channels / input.shape().back()});
  const float *values = repeated.values<float>().begin(), *weights = filter.values<float>().begin();
  return Tensor::create(DType::F32, taps.resultShape(images, channels), [&](char *bytes) {
    inParallel(
        images * taps.outputCount, taps.tapCount * channels / 2, [&](int64_t first, int64_t last) {
          runWithWidestVectors(DepthwiseLoop{values, weights, reinterpret_cast<float *>(bytes),
                                             taps, epilogue, channels, first, last});
        });
  });
}

Tensor maxPool(const Tensor &input, const Taps &taps) {
  return pool(input, taps, Bounds().low, false, [](float x, float y) { return maximum(x, y); });
}

Tensor averagePool(const Tensor &input, const Taps &taps) {
  return pool(input, taps, 0, true, std::plus());
}

} // namespace skerry::kernels
