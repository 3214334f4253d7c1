// Windows that slide over float32 images of any rank, with their channels last.
#pragma once

#include "kernels/matmul.h"
#include "kernels/taps.h"

namespace skerry::kernels {

/// `filter` is HWIO, or OHWI if `areOutputsFirst`. With fewer input channels than `input` has, it
/// works in groups.
Tensor convolve(const Tensor &input, const Tensor &filter, bool areOutputsFirst, const Taps &taps,
                const Epilogue &epilogue = {});

/// `filter` has a row for each tap, with as many neighbouring outputs for each input channel.
Tensor convolveDepthwise(const Tensor &input, const Tensor &filter, const Taps &taps,
                         const Epilogue &epilogue = {});

/// Neither counts the padding.
Tensor maxPool(const Tensor &input, const Taps &taps);
Tensor averagePool(const Tensor &input, const Taps &taps);

} // namespace skerry::kernels
