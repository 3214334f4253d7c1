// Recognizes activations with a slope below zero, which frameworks spell in several ops.
#include "backends/tflite/optimize/optimizations.h"
#include "kernels/elementwise.h"

namespace skerry::optimize {

using namespace tfl;

/// The operands of the plain product with a constant that gives `value`, and nothing else.
static std::optional<ConstantOperand> findScaling(Value value) {
  auto product = findPlainProducer<MulOp>(value);
  return product ? ConstantOperand::of(product) : std::nullopt;
}

/// `max(x, x * slope)`, for a slope above 0 and up to 1.
static Outcome leakyRelu(MaximumOp op, Emitter &e) {
  for (unsigned side : {0, 1}) {
    std::optional<ConstantOperand> scaling = findScaling(op.getOperand(1 - side));
    if (!scaling || scaling->other != op.getOperand(side) || dtypeOf(scaling->other) != DType::F32)
      continue;
    if (std::optional<double> slope = findUniform(scaling->constant); slope > 0 && slope <= 1)
      return e.become<LeakyReluOp>(scaling->other, {{"alpha", *slope}});
  }
  return {};
}

/// `relu(x) - slopes * relu(-x)`, or the sum with the slopes negated.
static Outcome prelu(TableOp op, Emitter &e) {
  bool isSum = isa<AddOp>(op.getOperation());
  for (unsigned side = 0; side <= unsigned{isSum}; ++side) {
    auto above = findSoleProducer<ReluOp>(op.getOperand(side));
    std::optional<ConstantOperand> scaling = findScaling(op.getOperand(1 - side));
    auto below = scaling ? findSoleProducer<ReluOp>(scaling->other) : ReluOp();
    auto negation = below ? below.getX().getDefiningOp<NegOp>() : NegOp();
    if (!above || !negation || negation.getX() != above.getX() || activationOf(op) != "NONE" ||
        dtypeOf(above.getX()) != DType::F32 || !isRanked(above.getX()) || rankOf(above.getX()) > 4)
      continue;
    std::optional<Tensor> slopes = findConstant(scaling->constant);
    if (slopes && isSum)
      slopes = kernels::apply(kernels::Unary::Neg, *slopes);
    if (slopes)
      return e.become<PreluOp>({above.getX(), e.constant(*slopes)});
  }
  return {};
}

void addSlopeRules(Rules &rules) {
  rules.add(leakyRelu);
  rules.add<AddOp, SubOp>(prelu);
}

} // namespace skerry::optimize
