#include "kernels/elementwise.h"

#include "kernels/arithmetic.h"
#include "kernels/slicing.h"

#include <functional>

namespace skerry::kernels {
namespace {

template <typename T, typename Function>
Tensor map(const Tensor &input, Function function) {
  Tensor wide = cast(input, dtypeOf<T>());
  const T *values = wide.values<T>().begin();
  auto element = [&](int64_t i) { return function(values[i]); };
  return cast(Tensor::generate<T>(input.shape(), element), input.dtype());
}

Shape broadcastShapes(ArrayRef<int64_t> left, ArrayRef<int64_t> right) {
  if (left.size() < right.size())
    std::swap(left, right);
  Shape shape(left);
  for (auto [size, other] : llvm::zip(llvm::reverse(shape), llvm::reverse(right)))
    size = size == 1 ? other : size;
  return shape;
}

template <typename T, typename Function>
Tensor zip(const Tensor &left, const Tensor &right, Function function) {
  Shape shape = broadcastShapes(left.shape(), right.shape());
  Tensor wideLeft = broadcastTo(cast(left, dtypeOf<T>()), shape);
  Tensor wideRight = broadcastTo(cast(right, dtypeOf<T>()), shape);
  const T *x = wideLeft.values<T>().begin(), *y = wideRight.values<T>().begin();
  using Result = decltype(function(T{}, T{}));
  return Tensor::generate<Result>(shape, [&](int64_t i) { return function(x[i], y[i]); });
}

template <typename T>
std::optional<Tensor> applyToFloats(Unary function, const Tensor &input) {
  switch (function) {
  case Unary::Ceil:
    return map<T>(input, [](T x) { return std::ceil(x); });
  case Unary::Floor:
    return map<T>(input, [](T x) { return std::floor(x); });
  case Unary::Round:
    return map<T>(input, [](T x) { return std::nearbyint(x); });
  case Unary::Reciprocal:
    return map<T>(input, [](T x) { return 1 / x; });
  case Unary::Sqrt:
    return map<T>(input, [](T x) { return std::sqrt(x); });
  case Unary::Rsqrt:
    return map<T>(input, [](T x) { return 1 / std::sqrt(x); });
  case Unary::Exp:
    return map<T>(input, [](T x) { return std::exp(x); });
  case Unary::Log:
    return map<T>(input, [](T x) { return std::log(x); });
  case Unary::Sin:
    return map<T>(input, [](T x) { return std::sin(x); });
  case Unary::Cos:
    return map<T>(input, [](T x) { return std::cos(x); });
  case Unary::Tanh:
    return map<T>(input, [](T x) { return std::tanh(x); });
  case Unary::Sigmoid:
    return map<T>(input, [](T x) { return 1 / (1 + std::exp(-x)); });
  case Unary::Erf:
    return map<T>(input, [](T x) { return std::erf(x); });
  default:
    return std::nullopt;
  }
}

template <typename T>
T divide(T x, T y) {
  return std::is_integral_v<T> && y == -1 ? subtract<T>(0, x) : x / y;
}

template <typename T>
T floorMod(T x, T y) {
  T rest;
  if constexpr (std::is_integral_v<T>)
    rest = subtract(x, multiply(divide(x, y), y));
  else
    rest = std::fmod(x, y);
  return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
}

template <typename T>
T floorDiv(T x, T y) {
  if constexpr (std::is_integral_v<T>)
    return divide(x, y) - (floorMod(x, y) != 0 && (x < 0) != (y < 0));
  else
    return std::floor(x / y);
}

template <typename T>
T power(T base, T exponent) {
  if constexpr (std::is_integral_v<T>) {
    T result = 1;
    for (; exponent > 0; exponent /= 2, base = multiply(base, base))
      result = exponent % 2 ? multiply(result, base) : result;
    return result;
  } else {
    return std::pow(base, exponent);
  }
}

/// Whether TensorFlow refuses to apply `function` with the integers `right`.
bool isIntegerError(Binary function, const Tensor &right) {
  if (function == Binary::Pow)
    return llvm::any_of(toInts(right), [](int64_t exponent) { return exponent < 0; });
  return llvm::is_contained({Binary::Div, Binary::FloorDiv, Binary::FloorMod}, function) &&
         llvm::is_contained(toInts(right), 0);
}

template <typename T>
Tensor applyIn(Binary function, const Tensor &left, const Tensor &right) {
  switch (function) {
  case Binary::Add:
    return zip<T>(left, right, [](T x, T y) { return add(x, y); });
  case Binary::Sub:
    return zip<T>(left, right, [](T x, T y) { return subtract(x, y); });
  case Binary::Mul:
    return zip<T>(left, right, [](T x, T y) { return multiply(x, y); });
  case Binary::Div:
    return zip<T>(left, right, divide<T>);
  case Binary::FloorDiv:
    return zip<T>(left, right, floorDiv<T>);
  case Binary::FloorMod:
    return zip<T>(left, right, floorMod<T>);
  case Binary::Pow:
    return zip<T>(left, right, power<T>);
  case Binary::Maximum:
    return zip<T>(left, right, maximum<T>);
  case Binary::Minimum:
    return zip<T>(left, right, minimum<T>);
  }
  llvm_unreachable("all functions are handled");
}

} // namespace

std::optional<Tensor> apply(Unary function, const Tensor &input) {
  return withArithmeticType(input.dtype(), [&]<typename T>(T) -> std::optional<Tensor> {
    constexpr bool kIsInteger = std::is_integral_v<T>;
    auto negate = [](T x) { return kIsInteger ? subtract<T>(0, x) : -x; };
    switch (function) {
    case Unary::Abs:
      return map<T>(input, [&](T x) { return std::signbit(x) ? negate(x) : x; });
    case Unary::Neg:
      return map<T>(input, negate);
    case Unary::Sign:
      return map<T>(input, [](T x) { return std::isnan(x) ? x : T((x > 0) - (x < 0)); });
    case Unary::Square:
      return map<T>(input, [](T x) { return multiply(x, x); });
    case Unary::Relu:
      return map<T>(input, [](T x) { return maximum<T>(x, 0); });
    case Unary::LogicalNot:
      return map<T>(input, [](T x) { return x == 0; });
    default:
      if constexpr (kIsInteger)
        return std::nullopt;
      else
        return applyToFloats<T>(function, input);
    }
  });
}

std::optional<Tensor> apply(Binary function, const Tensor &left, const Tensor &right) {
  return withArithmeticType(left.dtype(), [&]<typename T>(T) -> std::optional<Tensor> {
    if (std::is_integral_v<T> && isIntegerError(function, right))
      return std::nullopt;
    return cast(applyIn<T>(function, left, right), left.dtype());
  });
}

std::optional<Tensor> apply(Comparison function, const Tensor &left, const Tensor &right) {
  return withArithmeticType(left.dtype(), [&]<typename T>(T) {
    switch (function) {
    case Comparison::Equal:
      return zip<T>(left, right, std::equal_to());
    case Comparison::NotEqual:
      return zip<T>(left, right, std::not_equal_to());
    case Comparison::Less:
      return zip<T>(left, right, std::less());
    case Comparison::LessEqual:
      return zip<T>(left, right, std::less_equal());
    case Comparison::Greater:
      return zip<T>(left, right, std::greater());
    case Comparison::GreaterEqual:
      return zip<T>(left, right, std::greater_equal());
    }
    llvm_unreachable("all comparisons are handled");
  });
}

std::optional<Tensor> range(const Tensor &start, const Tensor &step, int64_t count) {
  return withArithmeticType(start.dtype(), [&]<typename T>(T) {
    T first = cast(start, dtypeOf<T>()).template values<T>().front();
    T delta = cast(step, dtypeOf<T>()).template values<T>().front();
    auto element = [&](int64_t i) { return add(first, multiply(static_cast<T>(i), delta)); };
    return cast(Tensor::generate<T>(count, element), start.dtype());
  });
}

} // namespace skerry::kernels
