// Complex tensors, and the discrete Fourier transform.
#pragma once

#include "tensor/tensor.h"

namespace skerry::kernels {

/// The real and the imaginary parts of a complex tensor, and back.
std::pair<Tensor, Tensor> splitComplex(const Tensor &input);
Tensor joinComplex(const Tensor &real, const Tensor &imaginary);

/// Like `cast`, where either type may be complex. A real type takes the real part.
Tensor castComplex(const Tensor &input, DType dtype);

/// The discrete Fourier transform of the complex128 `input` along `axis`, which is first cut or
/// padded to `length`. Of the result, `kept` elements stay. If `isHalf`, the input holds only the
/// first half of a spectrum whose second half mirrors it.
struct Fourier {
  Tensor along(const Tensor &input, int64_t axis) const;

  int64_t length, kept;
  bool isInverse, isHalf;
};

} // namespace skerry::kernels
