// Kernels that work along the last axis of a float32 tensor.
#pragma once

#include "tensor/tensor.h"

namespace skerry::kernels {

Tensor softmax(const Tensor &input, float beta = 1);
Tensor logSoftmax(const Tensor &input);

/// Divides each row by its length, or by `least` if that is more.
Tensor normalizeLength(const Tensor &input, float least);

/// Divides by `(bias + alpha * sum) ^ beta`, where the sum is that of the squares within `radius`.
Tensor normalizeLocally(const Tensor &input, int64_t radius, float bias, float alpha, float beta);

/// Gives each row the mean 0 and the variance 1.
Tensor standardize(const Tensor &input, float epsilon);

} // namespace skerry::kernels
