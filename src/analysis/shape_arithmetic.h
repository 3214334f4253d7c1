// Follows sizes from a `Shape` op through the slices, packs and products that make new shapes of
// them.
#pragma once

#include "shapes/infer.h"

namespace skerry {

/// The elements of each result of `op`, as far as they are known; empty if none is.
SmallVector<Dims, 1> inferElements(Operation *op, const OperandFacts &operands);

} // namespace skerry
