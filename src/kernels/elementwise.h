// Elementwise arithmetic with TensorFlow's results. A kernel gives nothing where it does not cover
// the element type, or where TensorFlow reports an error (an integer divided by zero).
#pragma once

#include "kernels/vectors.h"
#include "tensor/tensor.h"

namespace skerry::kernels {

enum class Unary : uint8_t {
  Abs,
  Neg,
  Sign,
  Square,
  Relu,
  LogicalNot,
  Invert, // integers only
  // Floats only.
  Ceil,
  Floor,
  Round,
  Reciprocal,
  Sqrt,
  Rsqrt,
  Exp,
  Log,
  Sin,
  Cos,
  Tanh,
  Sigmoid,
  Erf,
  Erfc,
  Expm1,
  Log1p,
  Tan,
  Sinh,
  Cosh,
  Asin,
  Acos,
  Atan,
  Asinh,
  Acosh,
  Atanh,
  Lgamma,
  Elu,
  Selu,
  Softplus,
  Softsign,
  HardSwish,
  Gelu,
  GeluByTanh,
  // These give booleans.
  IsNan,
  IsInf,
  IsFinite,
};

enum class Binary : uint8_t {
  Add,
  Sub,
  Mul,
  Div,
  FloorDiv,
  FloorMod,
  Mod,
  Pow,
  Maximum,
  Minimum,
  SquaredDifference,
  // Floats only.
  Atan2,
  DivNoNan,
  MulNoNan,
  Prelu,
  // Integers only.
  And,
  Or,
  Xor,
  LeftShift,
  RightShift,
};

enum class Comparison : uint8_t { Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual };

std::optional<Tensor> apply(Unary function, const Tensor &input);

/// The operands have one element type, and shapes that broadcast.
std::optional<Tensor> apply(Binary function, const Tensor &left, const Tensor &right);
std::optional<Tensor> apply(Comparison function, const Tensor &left, const Tensor &right);

/// For float32, which every function but those for integers covers.
Tensor applyToFloats(Unary function, const Tensor &input);
Tensor applyToFloats(Binary function, const Tensor &left, const Tensor &right);

std::optional<Tensor> clamp(const Tensor &input, Bounds bounds);

/// `count` numbers from the scalar `start`, the scalar `step` apart.
std::optional<Tensor> range(const Tensor &start, const Tensor &step, int64_t count);

} // namespace skerry::kernels
