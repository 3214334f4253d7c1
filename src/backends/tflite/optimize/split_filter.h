// A convolution with few outputs leaves most lanes of its kernel idle. Cut into segments, its
// filters become so many more outputs, and a sum of those at the right distances gives the result.
#pragma once

#include "backends/tflite/optimize/values.h"

namespace skerry::optimize {

/// Null unless the filter is large and that saves a good share of `modelArithmetic`, since the
/// added ops gain nothing on a GPU.
Value splitFilter(tfl::Conv2DOp op, double modelArithmetic, Emitter &e);

} // namespace skerry::optimize
