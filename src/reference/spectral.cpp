// Reference kernels for Fourier transforms, and for the parts of complex numbers.
#include "kernels/spectral.h"

#include "kernels/elementwise.h"
#include "kernels/slicing.h"
#include "reference/fold_budget.h"
#include "reference/kernels.h"
#include "shapes/spectral.h"

namespace skerry::reference {

using namespace tf;
using kernels::cast;

/// `input` without what lies beyond the `lengths` of its last axes.
static Tensor crop(const Tensor &input, ArrayRef<int64_t> lengths) {
  Shape shape(input.shape());
  for (auto [size, length] : llvm::zip(llvm::reverse(shape), llvm::reverse(lengths)))
    size = std::min(size, length);
  return kernels::slice(input, Ints(input.rank(), 0), shape);
}

static Computed fourier(TableOp op, const Call &call) {
  constexpr double kCostPerTerm = 16; // a length that is prime has a term for each element
  FourierKind kind(op);
  const Tensor &input = call.operands[0];
  int64_t last = input.rank() - 1;
  Ints lengths =
      kind.isReal ? call.ints(op.getOperand(1)) : Ints(input.shape().take_back(kind.axes));
  if (call.isFolding &&
      !isQuickToFold(call, kCostPerTerm * static_cast<double>(llvm::sum_of(lengths))))
    return {};
  Tensor values = kernels::castComplex(crop(input, lengths), DType::C128);

  // The real side of a transform is along the last axis, so that one goes first or last.
  Ints axes = axesBetween(values.rank() - kind.axes, values.rank());
  if (!kind.isInverse)
    std::ranges::reverse(axes);
  for (int64_t axis : axes)
    values = kernels::Fourier{lengths.end()[axis - last - 1], call.shape()[axis], kind.isInverse,
                              kind.isInverse && kind.isReal && axis == last}
                 .along(values, axis);
  return kernels::castComplex(values, call.dtype());
}

static Computed part(TableOp op, const Call &call) {
  if (!kComplex.contains(call.operands[0].dtype()))
    return {};
  auto [real, imaginary] = kernels::splitComplex(call.operands[0]);
  if (!isa<ComplexAbsOp>(op.getOperation()))
    return cast(isa<RealOp>(op.getOperation()) ? real : imaginary, call.dtype());
  auto square = [](const Tensor &x) {
    return kernels::apply(kernels::Unary::Square, cast(x, DType::F64)).value_or(x);
  };
  return Computed(kernels::apply(kernels::Binary::Add, square(real), square(imaginary)))
      .then([](const Tensor &sum) { return kernels::apply(kernels::Unary::Sqrt, sum); })
      .then([&](const Tensor &length) { return cast(length, call.dtype()); });
}

static Computed join(ComplexOp, const Call &call) {
  DType part = call.dtype() == DType::C64 ? DType::F32 : DType::F64;
  auto spread = [&](const Tensor &x) { return kernels::broadcastTo(cast(x, part), call.shape()); };
  // The lowerings keep the two parts apart, which a complex constant would undo.
  return call.isFolding ? Computed()
                        : kernels::joinComplex(spread(call.operands[0]), spread(call.operands[1]));
}

void addSpectralKernels(Kernels &table) {
  table.add<FFTOp, FFT2DOp, FFT3DOp, IFFTOp, IFFT2DOp, IFFT3DOp, RFFTOp, RFFT2DOp, RFFT3DOp,
            IRFFTOp, IRFFT2DOp, IRFFT3DOp>(fourier);
  table.add<RealOp, ImagOp, ComplexAbsOp>(part);
  table.add(join);
}

} // namespace skerry::reference
