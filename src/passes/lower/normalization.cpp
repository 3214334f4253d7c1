#include "passes/lower/lowering.h"

namespace skerry::lower {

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
  return e.term(op.getOperand(0)) + alongChannels(op.getOperand(1), op, e);
}

/// A scale and a shift, which are constants unless the op is training.
static Outcome batchNorm(TableOp op, Emitter &e) {
  auto parameter = [&](unsigned index) { return alongChannels(op.getOperand(index), op, e); };
  Term x = e.cast(op.getOperand(0), dtypeOf(op.getOperand(1)));
  auto average = [&](Value value) {
    Ints axes = axesBetween(0, rankOf(x));
    llvm::erase(axes, channelAxisOf(op));
    return e.make<MeanOp>({value, e.integers(axes)}, {{"keep_dims", true}});
  };
  bool isTraining = op.get<bool>("is_training");
  Term mean = isTraining ? average(x) : parameter(3);
  Term variance = isTraining ? average(apply<SquaredDifferenceOp>(x, mean)) : parameter(4);
  Term scale = parameter(1) * apply<RsqrtOp>(variance + op.get<float>("epsilon"));
  return e.cast(x * scale + (parameter(2) - mean * scale), dtypeOf(op.getResult()));
}

void addNormalizationDecompositions(Rules &rules) {
  rules.add<BiasAddOp, BiasAddV1Op>(biasAdd);
  rules.add<FusedBatchNormOp, FusedBatchNormV2Op, FusedBatchNormV3Op>(batchNorm);
}

} // namespace skerry::lower
