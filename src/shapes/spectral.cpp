#include "shapes/spectral.h"

#include "shapes/rules.h"

namespace skerry::shapes {

using namespace tf;

static Inferred fourier(TableOp op, Operands &in) {
  FourierKind kind(op);
  ArrayRef<Dim> input = in.shape(op.getOperand(0));
  if (std::ssize(input) < kind.axes)
    return mismatch();
  if (!kind.isReal)
    return Dims(input);
  Dims lengths =
      SKERRY_TRY(checkSizes(in.elements(op.getOperand(1)).value_or(unknownDims(kind.axes))));
  if (std::ssize(lengths) != kind.axes)
    return mismatch();
  if (!kind.isInverse && lengths.back() != 0) // the other half mirrors this one
    lengths.back() = lengths.back() / 2 + 1;
  return join({input.drop_back(kind.axes), lengths});
}

void addSpectralRules(Rules &rules) {
  rules.add<FFTOp, FFT2DOp, FFT3DOp, IFFTOp, IFFT2DOp, IFFT3DOp, RFFTOp, RFFT2DOp, RFFT3DOp,
            IRFFTOp, IRFFT2DOp, IRFFT3DOp>(fourier);
}

} // namespace skerry::shapes
