// Estimates the arithmetic cost of a `tfl` op.
#pragma once

#include "dialects/ir.h"

namespace skerry {

/// About how many additions, multiplications and comparisons one run of the `tfl` op `op` takes. It
/// is 0 for an op that only moves data, and nothing where it depends on a dynamic size, unless
/// `dynamicSize` stands in for those.
std::optional<int64_t> countArithmetic(Operation *op, int64_t dynamicSize = kDynamicDim);

} // namespace skerry
