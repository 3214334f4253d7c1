#pragma once

#include "tensor/tensor.h"

namespace skerry::kernels {

/// The product of two float32 matrices.
Tensor matmul(const Tensor &left, const Tensor &right);

} // namespace skerry::kernels
