// Means, norms, scans and searches in primitives.
#include "decompose/primitives/primitives.h"

namespace skerry::decompose {

using namespace tf;

template <typename Op>
static Term reduceAlong(Term x, int64_t axis, bool keepsAxis = true) {
  return x.emitter->make<Op>({x, x.emitter->integer(axis)}, {{"keep_dims", keepsAxis}});
}

/// TensorFlow sums narrow floats as float32, and all integers in 64 bits.
static DType findSumType(Value input) {
  DType dtype = dtypeOf(input);
  if (holdsIntegers(input))
    return sizeOf(dtype) < 8 ? DType::I64 : dtype;
  return sizeOf(dtype) < 4 ? DType::F32 : dtype;
}

static Outcome mean(MeanOp op, Emitter &e) {
  Value input = op.getInput();
  DType dtype = dtypeOf(input), wide = findSumType(input);
  Term count = e.cast(e.size(input, SKERRY_TRY(readReducedAxes(op))), wide);
  Term sum = e.make<SumOp>({e.cast(input, wide), op.getReductionIndices()},
                           {{"keep_dims", op.getKeepDims()}});
  return e.cast(divide(sum, count), dtype);
}

static Term centerRows(Term x) { return x - reduceAlong<MaxOp>(x, rankOf(x) - 1); }

static Term softmax(Term x) {
  Term powers = apply<ExpOp>(centerRows(x));
  return powers / reduceAlong<SumOp>(powers, rankOf(x) - 1);
}

static Term logSoftmax(Term x) {
  Term centered = centerRows(x);
  return centered - apply<LogOp>(reduceAlong<SumOp>(apply<ExpOp>(centered), rankOf(x) - 1));
}

static Outcome localResponse(LRNOp op, Emitter &e) {
  Term x = e.term(op.getInput());
  int64_t channels = shapeOf(x).back();
  if (channels == kDynamicDim)
    return fail("its number of channels is dynamic");
  int64_t radius = std::clamp<int64_t>(op.getDepthRadius(), 0, channels);
  Term squares = e.make<PadOp>({x * x, e.paddings({0, 0, 0, 0, 0, 0, radius, radius})});
  Term sum = e.slice(squares, 3, 0, channels);
  for (int64_t first = 1; first <= 2 * radius; ++first)
    sum = sum + e.slice(squares, 3, first, first + channels);
  return x * apply<PowOp>(sum * op.getAlpha() + op.getBias(), -op.getBeta());
}

/// The first place of the extreme, which is never that of a NaN.
template <typename Extreme>
static Outcome findExtreme(TableOp op, Emitter &e) {
  Term x = e.term(op.getOperand(0));
  int64_t axis = SKERRY_TRY(readAxis(op, 1, rankOf(x)));
  if (dtypeOf(x) == DType::Bool)
    x = e.cast(x, DType::I32);
  if (isFloat(x))
    x = e.select(apply<EqualOp>(x, x), x,
                 std::is_same_v<Extreme, MaxOp> ? lowestOf(dtypeOf(x), e)
                                                : highestOf(dtypeOf(x), e));
  Term count = e.size(x, axis);
  Term places = e.select(apply<EqualOp>(x, reduceAlong<Extreme>(x, axis)),
                         countAlong(count, axis, rankOf(x), e), count);
  return e.cast(reduceAlong<MinOp>(places, axis, /*keepsAxis=*/false), dtypeOf(op.getResult()));
}

/// A NaN comes after all boundaries.
static Outcome bucketize(BucketizeOp op, Emitter &e) {
  SmallVector<float> boundaries;
  for (const APFloat &boundary : op.getBoundaries().getAsValueRange<FloatAttr>())
    boundaries.push_back(static_cast<float>(boundary.convertToDouble()));
  if (boundaries.empty())
    return e.make<FillOp>({e.shape(op.getInput()), e.integer(0)});
  DType dtype = isFloat(op.getInput()) ? dtypeOf(op.getInput()) : DType::F32;
  Term isBelow = apply<LessOp>(e.expandDims(e.cast(op.getInput(), dtype), -1),
                               e.cast(e.constant(Tensor::vector<float>(boundaries)), dtype));
  return reduceAlong<SumOp>(e.cast(apply<LogicalNotOp>(isBelow), DType::I32), -1,
                            /*keepsAxis=*/false);
}

void addReductionPrimitives(Rules &rules) {
  rules.add(mean);
  rules.add<SoftmaxOp>(formula(softmax));
  rules.add<LogSoftmaxOp>(formula(logSoftmax));
  rules.add(localResponse);
  rules.add<CumsumOp>(scanByDoubling);
  rules.add<ArgMaxOp>(findExtreme<MaxOp>);
  rules.add<ArgMinOp>(findExtreme<MinOp>);
  rules.add(bucketize);
}

} // namespace skerry::decompose
