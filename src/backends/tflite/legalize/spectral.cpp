#include "shapes/spectral.h"

#include "backends/tflite/legalize/complex.h"
#include "backends/tflite/legalize/lowering.h"

#include <numbers>

namespace skerry::legalize {

using namespace tf;

/// A matrix for a longer transform would take over 64 MB.
constexpr int64_t kLongestByMatrix = 4096;

/// `x` cut, or padded with zeros, to `length` along `axis`.
static Term fitTo(Value x, int64_t axis, int64_t length, Emitter &e) {
  int64_t size = shapeOf(x)[axis];
  Ints pads(2 * rankOf(x), 0);
  pads[2 * axis + 1] = size == kDynamicDim ? length : length - size;
  if (size < length)
    x = e.make<PadOp>({x, e.paddings(pads)});
  Shape fitted(shapeOf(x));
  llvm::replace(fitted, kDynamicDim, int64_t{-1});
  fitted[axis] = length;
  return shapeOf(x)[axis] == length
             ? e.term(x)
             : e.make<SliceOp>({x, e.integers(Ints(rankOf(x), 0)), e.integers(fitted)});
}

namespace {

/// A Fourier transform of `length` along one axis, as products with matrices of sines and cosines.
struct Transform {
  int64_t axis, length;
  bool isInverse;
  bool isReal; // the spectrum is only the half that is not a mirror image

  int64_t bins() const { return isReal ? length / 2 + 1 : length; }

  Term product(Term x, double (*wave)(double)) const {
    Emitter &e = *x.emitter;
    int64_t rows = isInverse ? bins() : length, columns = isInverse ? length : bins();
    Tensor matrix = Tensor::generate<float>({rows, columns}, [&](int64_t i) {
      int64_t row = i / columns, turns = row * (i % columns) % length;
      double weight =
          !isInverse ? 1 : (isReal && row != 0 && 2 * row != length ? 2.0 : 1.0) / length;
      return weight * wave((isInverse ? 2 : -2) * std::numbers::pi * turns / length);
    });
    Ints order = axesBetween(0, rankOf(x));
    std::swap(order[axis], order.back());
    Term last = e.transpose(fitTo(x, axis, rows, e), order);
    Term result = e.make<BatchMatMulV2Op>(
        {rankOf(x) == 1 ? e.expandDims(last, 0) : last, e.constant(matrix)});
    return rankOf(x) == 1 ? e.squeeze(result, 0) : e.transpose(result, order);
  }

  Complex ofReal(Term x) const { return {product(x, std::cos), product(x, std::sin)}; }

  Complex of(Complex z) const {
    Complex ofRealPart = ofReal(z.real), ofImaginaryPart = ofReal(z.imaginary);
    return {ofRealPart.real - ofImaginaryPart.imaginary,
            ofRealPart.imaginary + ofImaginaryPart.real};
  }
};

} // namespace

static std::optional<Ints> findLengths(TableOp op) {
  FourierKind kind(op);
  std::optional<Ints> lengths = kind.isReal ? findInts(op.getOperand(1))
                                            : Ints(shapeOf(op.getOperand(0)).take_back(kind.axes));
  return lengths && *llvm::min_element(*lengths) > 0 ? lengths : std::nullopt;
}

static bool isBuiltin(TableOp op, ArrayRef<int64_t> lengths) {
  return isa<RFFTOp, RFFT2DOp>(op.getOperation()) && lengths.back() > 1 &&
         llvm::all_of(lengths, llvm::isPowerOf2_64);
}

static Outcome byMatrices(TableOp op, Emitter &e) {
  FourierKind kind(op);
  Value input = op.getOperand(0);
  std::optional<Ints> lengths = findLengths(op);
  if (!lengths || (dtypeOf(input) != DType::F32 && dtypeOf(input) != DType::C64))
    return fail("it needs constant lengths and single precision");
  if (isBuiltin(op, *lengths))
    return {};
  if (*llvm::max_element(*lengths) > kLongestByMatrix)
    return fail("above a length of {0}, only an RFFT of a power of two converts", kLongestByMatrix);

  Transform last{rankOf(input) - 1, lengths->back(), kind.isInverse, kind.isReal};
  bool startsReal = kind.isReal && !kind.isInverse;
  Complex z = startsReal ? last.ofReal(e.term(input)) : Complex::of(input, e);
  for (auto [index, length] : llvm::enumerate(ArrayRef(*lengths).drop_back()))
    z = Transform{rankOf(input) - kind.axes + static_cast<int64_t>(index), length, kind.isInverse,
                  false}
            .of(z);
  z = startsReal ? z : last.of(z);
  return kind.isReal && kind.isInverse ? z.real : z.join();
}

static Outcome fitInput(RFFT2DOp op, Emitter &e) {
  Value input = op.getInput();
  Ints lengths = findLengths(op).value_or(Ints());
  int64_t rank = rankOf(input);
  for (auto [axis, length] : llvm::zip(axesBetween(rank - 2, rank), lengths))
    input = fitTo(input, axis, length, e);
  return input == op.getInput() ? Outcome() : e.become<RFFT2DOp>({input, op.getFftLength()});
}

/// A transform of vectors is one of matrices with a single row.
static Outcome asSingleRow(RFFTOp op, Emitter &e) {
  std::optional<Shape> shape = findShape(op.getResult());
  if (shape && !shape->empty())
    shape->insert(shape->end() - 1, 1);
  Term rows = e.expandDims(op.getInput(), -2);
  Term lengths = e.concat({e.integers(1), op.getFftLength()}, 0);
  Type type = makeTensorType(shape, getElementTypeOrSelf(op.getResult()));
  return e.squeeze(e.make<RFFT2DOp>(type, {rows, lengths}), -2);
}

void addSpectralRules(Lowerings &rules) {
  rules.decompose.add<FFTOp, FFT2DOp, FFT3DOp, IFFTOp, IFFT2DOp, IFFT3DOp, RFFTOp, RFFT2DOp,
                      RFFT3DOp, IRFFTOp, IRFFT2DOp, IRFFT3DOp>(byMatrices);
  rules.tune.add(fitInput);
  rules.legalize.add(asSingleRow);
  rules.legalize.add<RFFT2DOp>(direct<tfl::Rfft2DOp>);
}

} // namespace skerry::legalize
