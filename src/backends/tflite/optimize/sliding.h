// The window geometry of a 2-D `tfl` convolution: sizes, strides, dilations and padding.
#pragma once

#include "backends/tflite/optimize/values.h"
#include "shapes/window.h"

namespace skerry::optimize {

/// The windows of a 2-D convolution, plain or depthwise, along the height and the width, without
/// their padding. Nothing for any other op, or if the filter's shape is dynamic.
std::optional<std::array<WindowAxis, 2>> findWindows(Operation *op);

/// How a 2-D convolution, plain or depthwise, slides over a float32 image of static size.
struct Sliding {
  /// Nothing for any other op.
  static std::optional<Sliding> of(Operation *op);

  bool isPointwise() const { return height.size == 1 && width.size == 1; }
  bool hasStrides() const { return height.stride != 1 || width.stride != 1; }
  bool isDilated() const { return height.dilation != 1 || width.dilation != 1; }
  bool isPadded() const {
    return height.padBefore || height.padAfter || width.padBefore || width.padAfter;
  }

  /// The image with the zeros of both axes around it.
  Value padInput(Emitter &e) const;

  Value input;
  WindowAxis height, width; // with the zeros that SAME implies
};

} // namespace skerry::optimize
