// How the kernels that compute choose a C++ type. Narrow types are widened first and the result is
// narrowed again, which rounds and wraps as computing in the narrow type would.
#pragma once

#include "kernels/cast.h"

#include <cmath>

namespace skerry::kernels {

/// Calls `compute` with a zero of the type to compute `dtype` in: float, double or int64_t.
/// Gives nothing for a type that none of them can stand in for.
template <typename Compute>
std::optional<Tensor> withArithmeticType(DType dtype, Compute compute) {
  if (dtype == DType::F64)
    return compute(double{});
  if (kFloats.contains(dtype))
    return compute(float{});
  if (isCastable(dtype) && dtype != DType::U64)
    return compute(int64_t{});
  return std::nullopt;
}

/// Signed overflow wraps in TensorFlow and is undefined in C++, so integers go through unsigned.
template <typename T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;

template <typename T>
T add(T left, T right) {
  return static_cast<T>(static_cast<Wrapping<T>>(left) + static_cast<Wrapping<T>>(right));
}

template <typename T>
T subtract(T left, T right) {
  return static_cast<T>(static_cast<Wrapping<T>>(left) - static_cast<Wrapping<T>>(right));
}

template <typename T>
T multiply(T left, T right) {
  return static_cast<T>(static_cast<Wrapping<T>>(left) * static_cast<Wrapping<T>>(right));
}

/// These two pass on a NaN from either side.
template <typename T>
T maximum(T left, T right) {
  return left > right || std::isnan(left) ? left : right;
}

template <typename T>
T minimum(T left, T right) {
  return left < right || std::isnan(left) ? left : right;
}

} // namespace skerry::kernels
