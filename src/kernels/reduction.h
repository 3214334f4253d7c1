#pragma once

#include "tensor/tensor.h"

namespace skerry::kernels {

enum class Reduction : uint8_t { Sum, Mean, Product, Maximum, Minimum };

/// Reduces `input` over the distinct `axes`, which leave the shape. Gives nothing for a type that
/// is not a number, or where there are no elements to reduce.
std::optional<Tensor> reduce(Reduction function, const Tensor &input, ArrayRef<int64_t> axes);

} // namespace skerry::kernels
