// What each of the twelve Fourier ops does.
#pragma once

#include "dialects/tf/ops.h"

namespace skerry {

struct FourierKind {
  explicit FourierKind(Operation *op) {
    using namespace tf;
    isInverse = isa<IFFTOp, IFFT2DOp, IFFT3DOp, IRFFTOp, IRFFT2DOp, IRFFT3DOp>(op);
    isReal = isa<RFFTOp, RFFT2DOp, RFFT3DOp, IRFFTOp, IRFFT2DOp, IRFFT3DOp>(op);
    if (isa<FFT2DOp, IFFT2DOp, RFFT2DOp, IRFFT2DOp>(op))
      axes = 2;
    if (isa<FFT3DOp, IFFT3DOp, RFFT3DOp, IRFFT3DOp>(op))
      axes = 3;
  }

  bool isInverse, isReal;
  int64_t axes = 1; // the last ones
};

} // namespace skerry
