// Algebraic simplifications of additions and powers.
#include "backends/tflite/optimize/optimizations.h"
#include "kernels/elementwise.h"

namespace skerry::optimize {

using namespace tfl;

/// `x + -y` is `x - y`.
static Outcome subtractNegated(AddOp op, Emitter &e) {
  for (unsigned side : {1, 0})
    if (auto negation = findSoleProducer<NegOp>(op.getOperand(side));
        negation && !isQuantized(op.getResult()))
      return e.become<SubOp>({op.getOperand(1 - side), negation.getX()});
  return {};
}

/// `(x + a) + b` is `x + (a + b)`, unless the order is the point: adding and subtracting a large
/// number rounds, and a tiny `b` keeps a sum from being zero.
static Outcome mergeShifts(AddOp op, Emitter &e) {
  std::optional<ConstantOperand> outer = ConstantOperand::of(op);
  auto previous = outer ? findPlainProducer<AddOp>(outer->other) : AddOp();
  std::optional<ConstantOperand> inner = previous ? ConstantOperand::of(previous) : std::nullopt;
  if (!outer || !inner || !isFloat32(op.getResult()))
    return {};
  std::optional<double> first = findUniform(inner->constant), second = findUniform(outer->constant);
  if (!first || !second || *first * *second < 0)
    return {};
  auto sum = static_cast<float>(*first + *second);
  if (sum - *first != *second || sum - *second != *first)
    return {};
  return e.become<AddOp>(
      {inner->other, e.constant(Tensor::filled(shapeOf(outer->constant), Tensor::scalar(sum)))});
}

/// POW is slow, and no delegate takes it.
static Outcome simplifyPower(PowOp op, Emitter &e) {
  std::optional<NumberOperand> exponent = NumberOperand::of(op);
  if (!exponent || exponent->isOnLeft || !isFloat32(op.getResult()))
    return {};
  Value base = exponent->other;
  if (exponent->number == 2)
    return e.become<MulOp>({base, base});
  if (exponent->number == 0.5)
    return e.become<SqrtOp>(base);
  return exponent->number == -0.5 ? e.become<RsqrtOp>(base) : Outcome();
}

void addArithmeticRules(Rules &rules) {
  rules.add(subtractNegated);
  rules.add(mergeShifts);
  rules.add(simplifyPower);
}

} // namespace skerry::optimize
