#include "kernels/taps.h"

namespace skerry::kernels {

static int64_t locate(const Slide &slide, bool isTransposed, int64_t position, int64_t tap) {
  int64_t shift = tap * slide.dilation - slide.padBefore;
  if (isTransposed && (position - shift) % slide.stride != 0)
    return Taps::kPadding;
  int64_t source =
      isTransposed ? (position - shift) / slide.stride : position * slide.stride + shift;
  return source >= 0 && source < (isTransposed ? slide.outputSize : slide.inputSize)
             ? source
             : Taps::kPadding;
}

Taps::Taps(ArrayRef<Slide> slides, bool isTransposed) {
  // Each axis in turn multiplies the table of those before it.
  for (const Slide &slide : slides) {
    int64_t inputs = isTransposed ? slide.outputSize : slide.inputSize;
    int64_t outputs = isTransposed ? slide.inputSize : slide.outputSize;
    int64_t width = slide.windowSize;
    std::vector<int64_t> all(positions.size() * outputs * width);
    std::vector<int64_t> own(all.empty() ? 0 : outputs * width);
    for (int64_t position = 0, i = 0; i < std::ssize(own); ++position)
      for (int64_t tap = 0; tap < width; ++tap)
        own[i++] = locate(slide, isTransposed, position, tap);

    // The innermost loop is the long one.
    for (int64_t outerPosition = 0; outerPosition < outputCount && !all.empty(); ++outerPosition) {
      for (auto [outerTap, outer] : llvm::enumerate(at(outerPosition))) {
        for (int64_t tap = 0; tap < width; ++tap) {
          int64_t *target = &all[(outerPosition * outputs * tapCount + outerTap) * width + tap];
          for (int64_t position = 0, step = tapCount * width, base = outer * inputs;
               position < outputs; ++position) {
            int64_t inner = own[position * width + tap];
            target[position * step] =
                outer == kPadding || inner == kPadding ? kPadding : base + inner;
          }
        }
      }
    }

    isPointwise &= width == 1 && slide.stride == 1 && inputs == outputs;
    positions = std::move(all);
    inputCount *= inputs;
    outputCount *= outputs;
    tapCount *= slide.windowSize;
    outputSizes.push_back(outputs);
  }
}

Shape Taps::resultShape(int64_t images, int64_t channels) const {
  Shape shape = {images};
  shape.append(outputSizes);
  shape.push_back(channels);
  return shape;
}

} // namespace skerry::kernels
