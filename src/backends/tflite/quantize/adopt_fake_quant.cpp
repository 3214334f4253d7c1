// Replaces the fake quantization of activations by quantize and dequantize pairs, so that the
// ranges from training are kept.
#include "backends/tflite/legalize/fake_quant_pairs.h"
#include "backends/tflite/quantize/passes.h"
#include "backends/tflite/quantize/trained.h"
#include "reference/evaluate.h"
#include "rewrite/emitter.h"

namespace skerry::quantize {

#define GEN_PASS_DEF_ADOPTFAKEQUANT
#include "backends/tflite/quantize/passes.h.inc"

namespace {

/// The type in `format` that has the steps of `trained`, or the finest that holds its range.
QuantizedType findTypeFor(MLIRContext *context, const QuantParams &trained, IntegerFormat format) {
  QuantParams params{.scales = trained.scales,
                     .zeroPoints = {format.lowest() + trained.zeroPoints[0]},
                     .lowest = format.lowest(),
                     .highest = format.highest()};
  if (format.isSymmetric)
    params.zeroPoints = {0};
  QuantizedType type = format.withQuantParams(context, params);
  return covers(type, trained.rangeOf(0)) ? type : format.fit(context, trained.rangeOf(0));
}

/// A range like -1 to 1 puts zero between two steps, and float32 arithmetic decides which one it
/// gets. So the op itself is asked for its lowest result.
QuantParams findTrainedParams(Operation *op) {
  QuantParams params = quantParamsOf(legalize::findTrainedType(op, /*usesExactBits=*/true));
  Tensors operands = {Tensor::scalar(std::numeric_limits<float>::lowest())};
  for (Value end : op->getOperands().drop_front())
    if (std::optional<Tensor> constant = findConstant(end))
      operands.push_back(*constant);
  if (operands.size() != op->getNumOperands())
    return params;
  if (auto lowest = llvm::expectedToOptional(evaluate(op, operands)).value_or(std::nullopt))
    params.zeroPoints = {params.lowest - std::llround(lowest->front().values<float>().front() /
                                                      params.scales.front())};
  return params;
}

void adopt(Operation *op, const QuantParams &trained, IntegerFormat format) {
  QuantizedType type = findTypeFor(op->getContext(), trained, format);
  Range range = trained.rangeOf(0), held = quantParamsOf(type).rangeOf(0);
  OpBuilder builder(op);
  Value rounded =
      tfl::createDequantize(builder, tfl::createQuantize(builder, op->getOperand(0), type));
  // Training also clamped, which the pair only does where its own range ends.
  constexpr double kNegligibleShare = 1e-4;
  double slack = kNegligibleShare * range.span();
  Emitter e(op);
  Term value = e.term(rounded);
  if (held.low < range.low - slack)
    value = apply<tf::MaximumOp>(value, range.low);
  if (held.high > range.high + slack)
    value = apply<tf::MinimumOp>(value, range.high);
  if (value != rounded)
    tfl::insertPair(op->getResult(0), type);
  e.replaceRoot(value);
}

struct AdoptFakeQuant : impl::AdoptFakeQuantBase<AdoptFakeQuant> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk([&](Operation *op) {
      // Weights are left to be folded, since the passes that fuse ops look for plain constants.
      std::optional<unsigned> trainedBits = findTrainedActivationBits(op);
      if (trainedBits && *trainedBits <= bits)
        adopt(op, findTrainedParams(op), IntegerFormat::activations(bits, /*isSigned=*/true));
    });
  }
};

} // namespace

} // namespace skerry::quantize
