// Biases and batch normalization, as arithmetic that broadcasts along the channels.
#include "decompose/families.h"

namespace skerry::decompose {

using namespace tf;

static int64_t channelAxisOf(TableOp op) {
  return op.get<StringRef>("data_format").starts_with("NC") ? 1 : rankOf(op.getOperand(0)) - 1;
}

/// `vector`, shaped to broadcast along the channels of the op's input.
static Term alongChannels(Value vector, TableOp op, Emitter &e) {
  Ints shape(rankOf(op.getOperand(0)) - channelAxisOf(op), 1);
  shape.front() = -1;
  return e.reshape(vector, shape);
}

static Outcome biasAdd(TableOp op, Emitter &e) {
  Term x = e.term(op.getOperand(0));
  if (isRanked(x))
    return x + alongChannels(op.getOperand(1), op, e);
  if (op.get<StringRef>("data_format").starts_with("NC"))
    return fail("{0}", Rules::kUnknownRank);
  return x + op.getOperand(1);
}

static Term inverseDeviation(Term variance, double epsilon) {
  return apply<RsqrtOp>(apply<AddOp>(variance, epsilon));
}

/// `(x - mean) * scale + offset`, in the form in which all but two ops fold if only `x` varies.
static Term normalize(Term x, Term mean, Term scale, Term offset) {
  Term scaled = x * scale;
  return apply<AddOp>(scaled, offset - mean * scale);
}

/// Whether folding `mean` into the shift keeps the digits that `x - mean` would leave.
static bool isSmallMean(Term mean, Term scale) {
  constexpr double kMostDeviations = 1024;
  std::optional<Tensor> shift = findConstant(mean * scale);
  return !shift || isWithin(kMostDeviations, *shift);
}

static Outcome batchNorm(TableOp op, Emitter &e) {
  auto parameter = [&](unsigned index) { return alongChannels(op.getOperand(index), op, e); };
  Term x = e.cast(op.getOperand(0), dtypeOf(op.getOperand(1)));
  auto average = [&](Value value) {
    Ints axes = axesBetween(0, rankOf(x));
    llvm::erase(axes, channelAxisOf(op));
    return e.make<MeanOp>({value, e.integers(axes)},
                          {{"keep_dims", channelAxisOf(op) != rankOf(x) - 1}});
  };
  bool isTraining = op.get<bool>("is_training");
  Term mean = isTraining ? average(x) : parameter(3);
  Term variance = isTraining ? average(apply<SquaredDifferenceOp>(x, mean)) : parameter(4);
  Term scale = parameter(1) * inverseDeviation(variance, op.get<float>("epsilon"));
  Term offset = parameter(2);
  Term result =
      isSmallMean(mean, scale) ? normalize(x, mean, scale, offset) : (x - mean) * scale + offset;
  return e.cast(result, dtypeOf(op.getResult()));
}

static Outcome globalBatchNorm(BatchNormWithGlobalNormalizationOp op, Emitter &e) {
  Term scale = inverseDeviation(e.term(op.getV()), op.getVarianceEpsilon());
  return normalize(e.term(op.getT()), e.term(op.getM()),
                   op.getScaleAfterNormalization() ? scale * op.getGamma() : scale,
                   e.term(op.getBeta()));
}

void addNormalizationDecompositions(Rules &rules) {
  rules.anyRank.add<BiasAddOp, BiasAddV1Op>(biasAdd);
  rules.anyRank.add(globalBatchNorm);
  rules.add<FusedBatchNormOp, FusedBatchNormV2Op, FusedBatchNormV3Op>(batchNorm);
}

} // namespace skerry::decompose
