#include "kernels/cast.h"

#include <Eigen/Core>

namespace skerry::kernels {
namespace {

/// Calls `visit` with a zero of the C++ type that stores `dtype`.
template <typename Visit>
Tensor withType(DType dtype, Visit visit) {
  switch (dtype) {
  case DType::F16:
    return visit(Eigen::half());
  case DType::BF16:
    return visit(Eigen::bfloat16());
  case DType::F32:
    return visit(float{});
  case DType::F64:
    return visit(double{});
  case DType::I8:
    return visit(int8_t{});
  case DType::I16:
    return visit(int16_t{});
  case DType::I32:
    return visit(int32_t{});
  case DType::I64:
    return visit(int64_t{});
  case DType::Bool: // a file may hold any byte there
  case DType::U8:
    return visit(uint8_t{});
  case DType::U16:
    return visit(uint16_t{});
  case DType::U32:
    return visit(uint32_t{});
  case DType::U64:
    return visit(uint64_t{});
  default:
    llvm_unreachable("the type is not castable");
  }
}

/// C++ leaves a float that the integer cannot hold undefined. This is what x86 does, and so what
/// TensorFlow's users see.
template <typename To>
To truncate(double value) {
  using Wide = std::conditional_t<sizeof(To) < 4 || std::is_same_v<To, int32_t>, int32_t, int64_t>;
  constexpr auto kLowest = static_cast<double>(std::numeric_limits<Wide>::min());
  if (std::is_same_v<To, uint64_t> && value >= 0 && value < -2 * kLowest)
    return static_cast<To>(value);
  bool fits = value >= kLowest && value < -kLowest;
  return static_cast<To>(fits ? static_cast<Wide>(value) : std::numeric_limits<Wide>::min());
}

template <typename To, typename From>
To convert(From value) {
  if constexpr (std::is_same_v<To, bool>)
    return static_cast<double>(value) != 0;
  else if constexpr (std::is_integral_v<To> && !std::is_integral_v<From>)
    return truncate<To>(static_cast<double>(value));
  else if constexpr (std::is_arithmetic_v<To> && std::is_arithmetic_v<From>)
    return static_cast<To>(value);
  else
    return static_cast<To>(static_cast<float>(value));
}

} // namespace

bool isCastable(DType dtype) {
  return dtype == DType::Bool || kIntegers.contains(dtype) || kFloats.contains(dtype);
}

Tensor cast(const Tensor &input, DType dtype) {
  if (input.dtype() == dtype)
    return input;
  return withType(input.dtype(), [&]<typename From>(From) {
    ArrayRef<From> values = input.values<From>();
    auto convertAll = [&]<typename To>(To) {
      return Tensor::generate<To>(
          input.shape(), [&](int64_t i) { return convert<To>(values[i]); }, dtype);
    };
    return dtype == DType::Bool ? convertAll(bool{}) : withType(dtype, convertAll);
  });
}

Tensor castSaturating(const Tensor &input, DType dtype) {
  if (!kFloats.contains(input.dtype()) || !kIntegers.contains(dtype))
    return cast(input, dtype);
  Tensor wide = cast(input, DType::F64);
  ArrayRef<double> values = wide.values<double>();
  return withType(dtype, [&]<typename To>(To) {
    using Limits = std::numeric_limits<To>;
    auto element = [&](int64_t i) {
      return values[i] >= static_cast<double>(Limits::max()) ? Limits::max()
             : values[i] <= static_cast<double>(Limits::lowest())
                 ? Limits::lowest()
                 : static_cast<To>(std::isnan(values[i]) ? 0 : values[i]);
    };
    return Tensor::generate<To>(input.shape(), element, dtype);
  });
}

Ints toInts(const Tensor &input) {
  if (input.dtype() == DType::I32)
    return Ints(input.values<int32_t>());
  return Ints(cast(input, DType::I64).values<int64_t>());
}

std::optional<double> uniformValue(const Tensor &input) {
  if (!isCastable(input.dtype()) || input.count() == 0)
    return std::nullopt;
  StringRef bytes = input.bytes();
  size_t size = sizeOf(input.dtype());
  if (bytes.drop_front(size) != bytes.drop_back(size))
    return std::nullopt;
  Tensor first(input.dtype(), {}, viewStorage(bytes.take_front(size)));
  double number = cast(first, DType::F64).values<double>().front();
  bool mayBeRounded = kIntegers.contains(input.dtype()) && std::abs(number) >= 0x1p53;
  return mayBeRounded ? std::nullopt : std::optional(number);
}

} // namespace skerry::kernels
