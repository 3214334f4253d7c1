// Builds the kernels' index table for the window of a convolution or a pool.
#pragma once

#include "kernels/taps.h"
#include "shapes/window.h"

namespace skerry::reference {

/// The taps of `window` between two images whose channels are last.
Expected<kernels::Taps> findTaps(const Window &window, ArrayRef<int64_t> input,
                                 ArrayRef<int64_t> output, bool isTransposed = false);

} // namespace skerry::reference
