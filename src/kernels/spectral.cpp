#include "kernels/spectral.h"

#include "kernels/cast.h"
#include "kernels/parallel.h"
#include "kernels/slicing.h"

#include <complex>
#include <numbers>

namespace skerry::kernels {

using Complex = std::complex<double>;

std::pair<Tensor, Tensor> splitComplex(const Tensor &input) {
  Tensor pairs(input.dtype() == DType::C64 ? DType::F32 : DType::F64, {input.count(), 2},
               input.storage());
  auto part = [&](int64_t index) {
    return slice(pairs, {0, index}, {input.count(), 1}).reshaped(input.shape());
  };
  return {part(0), part(1)};
}

Tensor joinComplex(const Tensor &real, const Tensor &imaginary) {
  Shape column = {real.count(), 1};
  Tensor pairs = concatenate({real.reshaped(column), imaginary.reshaped(column)}, 1);
  return {real.dtype() == DType::F32 ? DType::C64 : DType::C128, real.shape(), pairs.storage()};
}

Tensor castComplex(const Tensor &input, DType dtype) {
  auto [real, imaginary] = kComplex.contains(input.dtype())
                               ? splitComplex(input)
                               : std::pair(input, Tensor::zeros(input.dtype(), input.shape()));
  DType part = dtype == DType::C64 ? DType::F32 : DType::F64;
  return kComplex.contains(dtype) ? joinComplex(cast(real, part), cast(imaginary, part))
                                  : cast(real, dtype);
}

/// Cooley and Tukey's algorithm, split by the least factor. `roots` are those of unity for the
/// whole length, which is `stride` times that of `target`.
static void transform(const Complex *source, size_t stride, MutableArrayRef<Complex> target,
                      ArrayRef<Complex> roots) {
  size_t length = target.size(), factor = 2;
  if (length == 1) {
    target[0] = *source;
    return;
  }
  while (length % factor != 0)
    ++factor;
  size_t part = length / factor;
  for (size_t i = 0; i < factor; ++i)
    transform(source + i * stride, stride * factor, target.slice(i * part, part), roots);
  SmallVector<Complex, 8> terms(factor);
  for (size_t k = 0; k < part; ++k) {
    for (size_t i = 0; i < factor; ++i)
      terms[i] = target[i * part + k];
    for (size_t frequency = k; frequency < length; frequency += part) {
      target[frequency] = terms[0];
      for (size_t i = 1; i < factor; ++i)
        target[frequency] += terms[i] * roots[i * frequency % length * stride];
    }
  }
}

Tensor Fourier::along(const Tensor &input, int64_t axis) const {
  Shape shape(input.shape());
  int64_t given = std::exchange(shape[axis], kept),
          inner = elementCount(input.shape().drop_front(axis + 1));
  if (length == 0 || elementCount(shape) == 0)
    return Tensor::zeros(DType::C128, shape);
  std::vector<Complex> roots(length);
  double turn = (isInverse ? 2 : -2) * std::numbers::pi / static_cast<double>(length);
  for (auto [index, root] : llvm::enumerate(roots))
    root = std::polar(1.0, turn * static_cast<double>(index));

  const Complex *values = input.values<Complex>().begin();
  double scale = isInverse ? 1 / static_cast<double>(length) : 1;
  return Tensor::create(DType::C128, shape, [&](char *bytes) {
    inParallel(elementCount(shape) / kept, 256 * length, [&](int64_t first, int64_t last) {
      std::vector<Complex> line(length), spectrum(length);
      for (int64_t index = first; index < last; ++index) {
        const Complex *source = values + index / inner * given * inner + index % inner;
        for (int64_t i = 0; i < length; ++i)
          line[i] = isHalf && 2 * i > length ? std::conj(line[length - i])
                    : i < given              ? source[i * inner]
                                             : 0;
        transform(line.data(), 1, spectrum, roots);
        auto *target =
            reinterpret_cast<Complex *>(bytes) + index / inner * kept * inner + index % inner;
        for (int64_t i = 0; i < kept; ++i)
          target[i * inner] = spectrum[i] * scale;
      }
    });
  });
}

} // namespace skerry::kernels
