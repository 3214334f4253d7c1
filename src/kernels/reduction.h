// Kernels that combine elements. Each gives nothing for a type that is not a number.
#pragma once

#include "tensor/tensor.h"

namespace skerry::kernels {

enum class Reduction : uint8_t { Sum, Mean, Product, Maximum, Minimum };

/// Reduces `input` over the distinct `axes`, which leave the shape.
std::optional<Tensor> reduce(Reduction function, const Tensor &input, ArrayRef<int64_t> axes);

/// The running sums or products along `axis`, each with its own element unless `isExclusive`.
std::optional<Tensor> accumulate(Reduction function, const Tensor &input, int64_t axis,
                                 bool isExclusive);

/// Combines row `i` of `updates` into row `rows[i]` of the matrix `target`, unless that is
/// negative.
std::optional<Tensor> reduceInto(Reduction function, const Tensor &target, ArrayRef<int64_t> rows,
                                 const Tensor &updates);

/// The scalar that reducing no elements gives.
Tensor identityOf(Reduction function, DType dtype);

} // namespace skerry::kernels
