#pragma once

#include "tensor/tensor.h"

namespace skerry::kernels {

/// How integers stand for real numbers: `real = scale * (stored - zeroPoint)`.
struct AffineCode {
  /// From stored integers to float32.
  Tensor decode(const Tensor &stored) const;

  /// From float32 to the nearest integers in range.
  Tensor encode(const Tensor &real) const;

  SmallVector<double, 1> scales; // one, or one for each index of `axis`
  SmallVector<int64_t, 1> zeroPoints;
  int64_t axis;
  DType storedType;
  int64_t lowest, highest;
};

} // namespace skerry::kernels
