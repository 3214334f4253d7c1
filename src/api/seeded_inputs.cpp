#include "api/seeded_inputs.h"

#include "kernels/cast.h"
#include "kernels/spectral.h"
#include "support/text.h"

#include <random>

namespace skerry {

ArrayRef<Seeding> Seeding::all() {
  static constexpr Seeding kAll[] = {{2, 32, 0, 9}, {3, 48, 0, 9},  {2, 32, 0, 1},  {3, 48, 1, 2},
                                     {1, 32, 0, 1}, {1, 224, 0, 1}, {1, 256, 1, 1}, {2, 2, 0, 1},
                                     {3, 3, 1, 1},  {1, 1, 0, 0}};
  return kAll;
}

std::array<Seeding, 4> Seeding::withSmallestSizes() const {
  return {{{1, size, lowest, highest},
           {1, 1, lowest, highest},
           {0, size, lowest, highest},
           {batch, 0, lowest, highest}}};
}

Expected<Tensor> Seeding::draw(const Port &port, ArrayRef<StringRef> words, uint64_t seed) const {
  Shape shape =
      port.shape.value_or(port.likelyShape.value_or(size == 1 ? Shape() : Shape{kDynamicDim}));
  for (auto [axis, dim] : llvm::enumerate(shape))
    dim = dim != kDynamicDim ? dim : axis == 0 ? batch : size;
  if (!checkedElementCount(shape) || sizeOf(port.dtype) == 0)
    return fail("skerry cannot make up the input {0}, which is {1}\nGive samples with --data.",
                quote(port.key), port.describeType());

  std::mt19937_64 random(seed);
  std::normal_distribution<float> normal;
  auto floats = [&] {
    return Tensor::generate<float>(shape, [&](int64_t) { return normal(random); });
  };
  if (port.dtype == DType::String)
    return Tensor::generate<StringRef>(shape,
                                       [&](int64_t) { return words[random() % words.size()]; });
  if (kFloats.contains(port.dtype))
    return kernels::cast(floats(), port.dtype);
  if (kComplex.contains(port.dtype)) {
    Tensor real = floats();
    return kernels::castComplex(kernels::joinComplex(real, floats()), port.dtype);
  }
  // Bytes are pixels or quantized numbers more often than indices, so the first tries use them all.
  std::uniform_int_distribution<int64_t> integers(
      lowest, sizeOf(port.dtype) == 1 && highest > 2 ? 255 : highest);
  return kernels::cast(Tensor::generate<int64_t>(shape,
                                                 [&](int64_t) {
                                                   return port.dtype == DType::Bool
                                                              ? integers(random) % 2
                                                              : integers(random);
                                                 }),
                       port.dtype);
}

} // namespace skerry
