// Matrix products: a fast one for float32, and an accurate one for any real type.
#pragma once

#include "kernels/vectors.h"
#include "tensor/tensor.h"

namespace skerry::kernels {

/// What follows the sums of a float32 layer.
struct Epilogue {
  ArrayRef<float> bias; // one for each output channel, or none
  Bounds bounds;
};

/// The product of two float32 matrices, or of stacks of them that broadcast.
Tensor matmul(const Tensor &left, const Tensor &right, bool isRightTransposed = false,
              const Epilogue &epilogue = {});

/// The same for any real type. It is much slower, and its sums lose no small terms.
std::optional<Tensor> matmulExactly(const Tensor &left, const Tensor &right,
                                    bool isRightTransposed);

} // namespace skerry::kernels
