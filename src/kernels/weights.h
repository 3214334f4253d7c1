// What happens to nearly every weight on its way through: a change of layout and a scale per
// channel. Both return at once; the work is done when the result is read (see `Storage`).
#pragma once

#include "tensor/tensor.h"

namespace skerry::kernels {

/// Axis `i` of the result is axis `order[i]` of `input`.
Tensor transpose(const Tensor &input, ArrayRef<int64_t> order);

/// Multiplies the float32 `input` by `factors[i]` at index `i` of `axis`.
Tensor scaleAlong(const Tensor &input, int64_t axis, const Tensor &factors);

/// `to[row][column] = from[column][row]`, at once, for elements of 4 bytes.
void transposeWords(const void *from, int64_t sourceStride, void *to, int64_t targetStride,
                    int64_t rows, int64_t columns);

} // namespace skerry::kernels
