// Converts tensors between element types.
#pragma once

#include "tensor/tensor.h"

namespace skerry::kernels {

/// Whether `cast` takes and gives this type: booleans, integers and real floats.
bool isCastable(DType dtype);

/// Converts as TensorFlow's `Cast` does: floats are truncated and integers wrap around.
Tensor cast(const Tensor &input, DType dtype);

/// The same, but a float that an integer type cannot hold becomes its nearest value, and NaN 0.
Tensor castSaturating(const Tensor &input, DType dtype);

/// The elements of an integer tensor.
Ints toInts(const Tensor &input);

/// The number that all elements of `input` equal, if there is one and a double holds it.
std::optional<double> uniformValue(const Tensor &input);

} // namespace skerry::kernels
