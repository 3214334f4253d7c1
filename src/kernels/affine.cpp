#include "kernels/affine.h"

#include "kernels/cast.h"
#include "kernels/parallel.h"

#include <cmath>

namespace skerry::kernels {

/// Applies `function(element, scale, zeroPoint)` to all of `input`.
template <typename From, typename To, typename Function>
static Tensor mapChannels(const AffineCode &code, const Tensor &input, Function function) {
  int64_t channels = std::ssize(code.scales);
  int64_t run =
      channels == 1 ? input.count() : elementCount(input.shape().drop_front(code.axis + 1));
  const From *source = input.values<From>().begin();
  return Tensor::create(dtypeOf<To>(), input.shape(), [&](char *bytes) {
    inParallel(input.count(), 2, [&](int64_t first, int64_t last) {
      while (first < last) {
        int64_t channel = first / run % channels, end = std::min(last, (first / run + 1) * run);
        std::transform(source + first, source + end, reinterpret_cast<To *>(bytes) + first,
                       [function, scale = static_cast<float>(code.scales[channel]),
                        zero = static_cast<float>(code.zeroPoints[channel])](From element) {
                         return function(element, scale, zero);
                       });
        first = end;
      }
    });
  });
}

Tensor AffineCode::decode(const Tensor &stored) const {
  auto decodeOne = [](auto element, float scale, float zero) {
    return (static_cast<float>(element) - zero) * scale;
  };
  if (stored.dtype() == DType::I8)
    return mapChannels<int8_t, float>(*this, stored, decodeOne);
  return mapChannels<float, float>(*this, cast(stored, DType::F32), decodeOne);
}

Tensor AffineCode::encode(const Tensor &real) const {
  // Halves round away from zero, and a NaN becomes the lowest value.
  auto encodeIn = [&]<typename To, typename Real>(To, Real) {
    auto encodeOne = [low = static_cast<Real>(lowest),
                      high = std::min(static_cast<Real>(highest), Real(0x1p62))](
                         float element, float scale, float zero) {
      Real steps = std::min(high - zero, std::max(low - zero, Real{element / scale}));
      return static_cast<To>(steps + std::copysign(Real(0.5), steps)) + static_cast<To>(zero);
    };
    return cast(mapChannels<float, To>(*this, real, encodeOne), storedType);
  };
  return sizeOf(storedType) <= 2 ? encodeIn(int32_t{}, float{}) : encodeIn(int64_t{}, double{});
}

} // namespace skerry::kernels
