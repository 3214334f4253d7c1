// Elementwise functions of one tensor.
#include "kernels/arithmetic.h"
#include "kernels/elementwise.h"
#include "kernels/parallel.h"

#include <numbers>

namespace skerry::kernels {

namespace {

/// What a call into the math library costs, in additions.
constexpr int64_t kFunctionCost = 16;

template <typename T, typename Function>
Tensor map(const Tensor &input, Function function, int64_t cost = 1) {
  using Result = decltype(function(T{}));
  Tensor wide = cast(input, dtypeOf<T>());
  Tensor result = generateInParallel<Result>(
      input.shape(), cost,
      [function, values = wide.values<T>().begin()](int64_t i) { return function(values[i]); });
  return std::is_same_v<Result, bool> ? result : cast(result, input.dtype());
}

/// `std::nearbyint`, in a form that vectorizes on any CPU. Numbers this large have no fraction.
template <typename T>
T roundToEven(T x) {
  constexpr T kWhole = 1 / std::numeric_limits<T>::epsilon();
  T rounded = std::copysign(std::abs(x) + kWhole - kWhole, x);
  return std::abs(x) < kWhole ? rounded : x;
}

/// `std::lgamma` writes to a global, which threads would race for.
template <typename T>
T logGamma(T x) {
  int sign = 0;
  return static_cast<T>(lgamma_r(x, &sign));
}

template <typename T>
std::optional<Tensor> applyFloatFunction(Unary function, const Tensor &input) {
  auto each = [&](auto formula) { return map<T>(input, formula, kFunctionCost); };
  switch (function) {
  case Unary::Ceil:
    return each([](T x) { return std::ceil(x); });
  case Unary::Floor:
    return each([](T x) { return std::floor(x); });
  case Unary::Round:
    return each([](T x) { return roundToEven(x); });
  case Unary::Reciprocal:
    return each([](T x) { return 1 / x; });
  case Unary::Sqrt:
    return each([](T x) { return std::sqrt(x); });
  case Unary::Rsqrt:
    return each([](T x) { return 1 / std::sqrt(x); });
  case Unary::Exp:
    return each([](T x) { return std::exp(x); });
  case Unary::Expm1:
    return each([](T x) { return std::expm1(x); });
  case Unary::Log:
    return each([](T x) { return std::log(x); });
  case Unary::Log1p:
    return each([](T x) { return std::log1p(x); });
  case Unary::Sin:
    return each([](T x) { return std::sin(x); });
  case Unary::Cos:
    return each([](T x) { return std::cos(x); });
  case Unary::Tan:
    return each([](T x) { return std::tan(x); });
  case Unary::Sinh:
    return each([](T x) { return std::sinh(x); });
  case Unary::Cosh:
    return each([](T x) { return std::cosh(x); });
  case Unary::Tanh:
    return each([](T x) { return std::tanh(x); });
  case Unary::Asin:
    return each([](T x) { return std::asin(x); });
  case Unary::Acos:
    return each([](T x) { return std::acos(x); });
  case Unary::Atan:
    return each([](T x) { return std::atan(x); });
  case Unary::Asinh:
    return each([](T x) { return std::asinh(x); });
  case Unary::Acosh:
    return each([](T x) { return std::acosh(x); });
  case Unary::Atanh:
    return each([](T x) { return std::atanh(x); });
  case Unary::Erf:
    return each([](T x) { return std::erf(x); });
  case Unary::Erfc:
    return each([](T x) { return std::erfc(x); });
  case Unary::Lgamma:
    return each([](T x) { return logGamma(x); });
  case Unary::Sigmoid:
    return each([](T x) { return 1 / (1 + std::exp(-x)); });
  case Unary::Elu:
    return each([](T x) { return x < 0 ? std::expm1(x) : x; });
  case Unary::Selu:
    return each([](T x) {
      return T(1.0507009873554805) * (x < 0 ? T(1.6732632423543772) * std::expm1(x) : x);
    });
  case Unary::Softplus:
    return each([](T x) { return maximum<T>(x, 0) + std::log1p(std::exp(-std::abs(x))); });
  case Unary::Softsign:
    return each([](T x) { return x / (1 + std::abs(x)); });
  case Unary::HardSwish:
    return each([](T x) { return x * std::clamp<T>(x + 3, 0, 6) / 6; });
  case Unary::Gelu:
    return each([](T x) { return x * (1 + std::erf(x / std::numbers::sqrt2_v<T>)) / 2; });
  case Unary::GeluByTanh:
    return each([](T x) {
      return x / (1 + std::exp(T(-1.5957691216057308) * (x + T(0.044715) * x * x * x)));
    });
  case Unary::IsNan:
    return each([](T x) { return std::isnan(x); });
  case Unary::IsInf:
    return each([](T x) { return std::isinf(x); });
  case Unary::IsFinite:
    return each([](T x) { return std::isfinite(x); });
  default:
    return std::nullopt;
  }
}

} // namespace

std::optional<Tensor> apply(Unary function, const Tensor &input) {
  if (kIntegers.contains(input.dtype()) && function == Unary::Round)
    return input;
  if (input.dtype() == DType::U64 && function == Unary::Invert)
    return map<int64_t>(input, std::bit_not<int64_t>());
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
        return function == Unary::Invert ? std::optional(map<T>(input, std::bit_not<T>()))
                                         : std::nullopt;
      else
        return applyFloatFunction<T>(function, input);
    }
  });
}

Tensor applyToFloats(Unary function, const Tensor &input) {
  return apply(function, input).value_or(input);
}

std::optional<Tensor> clamp(const Tensor &input, Bounds bounds) {
  return withArithmeticType(input.dtype(), [&]<typename T>(T) {
    auto convert = [](float bound) {
      return castSaturating(Tensor::scalar(bound), dtypeOf<T>()).template values<T>().front();
    };
    return map<T>(input, [low = convert(bounds.low), high = convert(bounds.high)](T x) {
      return std::min(std::max(x, low), high);
    });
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
