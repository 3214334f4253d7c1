// Builds the kernels' index table for the window of a convolution or a pool.
#pragma once

#include "kernels/taps.h"
#include "shapes/window.h"

namespace skerry::reference {

/// The taps of `window` between two images whose channels are last.
Expected<kernels::Taps> findTaps(const Window &window, ArrayRef<int64_t> input,
                                 ArrayRef<int64_t> output, bool isTransposed = false);

/// The window of a `tfl` convolution or pool, which has these `sizes`.
Expected<Window> readWindow(TableOp op, ArrayRef<int64_t> sizes);

/// The code of MediaPipe's transposed convolution.
constexpr StringRef kTransposeConvWithBias = "Convolution2DTransposeBias";

/// The window of that custom op, and the shape of its result. Its options are three int32: the
/// padding (1 is SAME), and the strides along the width and the height.
Expected<std::pair<Window, Shape>> readTransposeConvWithBias(Operation *op, ArrayRef<int64_t> input,
                                                             ArrayRef<int64_t> filter);

/// The taps by which the 2-D `op` has computed `result`, or those that lead back to its input.
kernels::Taps findLayerTaps(TableOp op, ArrayRef<Tensor> operands, const Tensor &result,
                            bool goesBack = false);

} // namespace skerry::reference
