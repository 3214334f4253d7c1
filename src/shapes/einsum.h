// Parses einsum equations.
#pragma once

#include "tensor/shape.h"

namespace skerry {

/// An einsum equation with a label for every axis. The axes of an ellipsis get the labels -1, -2,
/// ... counted from its end, so those that broadcast against each other share one.
struct EinsumEquation {
  static Expected<EinsumEquation> parse(StringRef text, ArrayRef<int64_t> inputRanks);

  SmallVector<Ints, 2> inputs;
  Ints output;
};

} // namespace skerry
