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
    std::vector<int64_t> own, all(positions.size() * outputs * slide.windowSize);
    for (int64_t position = 0; position < outputs; ++position)
      for (int64_t tap = 0; tap < slide.windowSize; ++tap)
        own.push_back(locate(slide, isTransposed, position, tap));

    auto next = all.begin();
    for (int64_t outerPosition = 0; outerPosition < outputCount; ++outerPosition)
      for (int64_t position = 0; position < outputs; ++position)
        for (int64_t outer : at(outerPosition))
          for (int64_t inner : ArrayRef(own).slice(position * slide.windowSize, slide.windowSize))
            *next++ = outer == kPadding || inner == kPadding ? kPadding : outer * inputs + inner;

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
