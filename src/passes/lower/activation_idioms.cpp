// GELU and hard swish have no TensorFlow op. Both are `x` times a gate that depends only on `x`,
// and each framework spreads the constant factors differently over that product.
#include "passes/lower/lowering.h"

#include <numbers>

namespace skerry::lower {
namespace {

using namespace tf;

/// The value `base * factor`.
struct Scaled {
  Value base;
  double factor;
};

/// One step of `peel`, if `op` multiplies or divides by a number.
std::optional<Scaled> asScaling(Operation *op) {
  if (isa_and_present<NegOp>(op))
    return Scaled{op->getOperand(0), -1};
  auto operand = isa_and_present<MulOp, RealDivOp>(op) ? NumberOperand::of(op) : std::nullopt;
  if (!operand || (isa<RealDivOp>(op) && operand->isOnLeft))
    return std::nullopt;
  return Scaled{operand->other, isa<MulOp>(op) ? operand->number : 1 / operand->number};
}

Scaled peel(Value value) {
  constexpr int kMostSteps = 8;
  Scaled scaled{value, 1};
  for (int steps = 0; steps < kMostSteps; ++steps) {
    std::optional<Scaled> step = asScaling(scaled.base.getDefiningOp());
    if (!step)
      break;
    scaled = {step->base, scaled.factor * step->factor};
  }
  return scaled;
}

/// The operand of the `Op` that defines `value`, or null.
template <typename Op>
Value operandOf(Value value) {
  Op op = value ? value.getDefiningOp<Op>() : Op();
  return op ? op.getOperand(0) : nullptr;
}

/// What `number` was added to, to give `value`; or null.
Value without(double number, Value value) {
  Operation *sum = value ? value.getDefiningOp() : nullptr;
  auto operand = isa_and_present<AddOp, AddV2Op>(sum) ? NumberOperand::of(sum) : std::nullopt;
  return operand && operand->number == number ? operand->other : nullptr;
}

/// `factor` if `value` is `base * factor`.
std::optional<double> factorOf(Value value, Value base) {
  Scaled scaled = value ? peel(value) : Scaled{};
  return scaled.base == base ? std::optional(scaled.factor) : std::nullopt;
}

bool isCubeOf(Value value, Value x) {
  if (auto power = value.getDefiningOp<PowOp>()) {
    auto exponent = NumberOperand::of(power);
    return exponent && !exponent->isOnLeft && exponent->number == 3 && power.getX() == x;
  }
  auto product = value.getDefiningOp<MulOp>();
  if (!product || !llvm::is_contained(product->getOperands(), x))
    return false;
  Value square = product.getX() == x ? product.getY() : product.getX();
  auto twice = square.getDefiningOp<MulOp>();
  return operandOf<SquareOp>(square) == x || (twice && twice.getX() == x && twice.getY() == x);
}

/// A gate that equals `weight * activation(x) / x`, where `x` is the base times `inputFactor`.
struct Gate {
  enum Kind : uint8_t { Gelu, ApproximateGelu, HardSwish } kind;
  double inputFactor, weight;
};

/// `1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x^3))`
std::optional<Gate> matchTanhGate(Value gate, Value base) {
  Value argument = operandOf<TanhOp>(without(1, gate));
  Scaled inner = argument ? peel(argument) : Scaled{};
  Operation *sum = argument ? inner.base.getDefiningOp() : nullptr;
  if (!isa_and_present<AddOp, AddV2Op>(sum) ||
      !isClose(inner.factor, std::sqrt(2 / std::numbers::pi)))
    return std::nullopt;
  for (unsigned side : {0, 1}) {
    Value x = sum->getOperand(side);
    Scaled cube = peel(sum->getOperand(1 - side));
    if (std::optional<double> factor = factorOf(x, base);
        factor && isClose(cube.factor, 0.044715) && isCubeOf(cube.base, x))
      return Gate{Gate::ApproximateGelu, *factor, 2};
  }
  return std::nullopt;
}

std::optional<Gate> matchGate(Value gate, Value base) {
  if (std::optional<double> factor = factorOf(operandOf<ErfcOp>(gate), base))
    return Gate{Gate::Gelu, -*factor * std::numbers::sqrt2, 2};
  if (std::optional<double> factor = factorOf(operandOf<ErfOp>(without(1, gate)), base))
    return Gate{Gate::Gelu, *factor * std::numbers::sqrt2, 2};
  if (std::optional<double> factor = factorOf(without(3, operandOf<Relu6Op>(gate)), base))
    return Gate{Gate::HardSwish, *factor, 6};
  return matchTanhGate(gate, base);
}

Outcome gatedActivation(TableOp op, Emitter &e) {
  Value result = op.getResult();
  // Wait for the last of the factors.
  if (!kFloats.contains(dtypeOf(result)) || (result.hasOneUse() && asScaling(*result.user_begin())))
    return {};
  Scaled whole = peel(result);
  auto product = whole.base.getDefiningOp<MulOp>();
  for (unsigned side = 0; product && side < 2; ++side) {
    Scaled x = peel(product.getOperand(side)), scaledGate = peel(product.getOperand(1 - side));
    std::optional<Gate> gate = matchGate(scaledGate.base, x.base);
    double factor =
        gate ? whole.factor * x.factor * scaledGate.factor * gate->weight / gate->inputFactor : 0;
    if (!gate || !std::isnormal(static_cast<float>(factor)))
      continue;
    auto scale = [&](Value value, double by) {
      return isClose(by, 1) ? e.term(value) : e.term(value) * by;
    };
    Term input = scale(x.base, gate->inputFactor);
    if (gate->kind == Gate::HardSwish)
      return scale(e.make<tfl::HardSwishOp>(input.getType(), input), factor);
    return scale(e.make<tfl::GeluOp>(input.getType(), input,
                                     {{"approximate", gate->kind == Gate::ApproximateGelu}}),
                 factor);
  }
  return {};
}

} // namespace

void addActivationIdioms(Rules &rules) {
  rules.anyRank.add<MulOp, RealDivOp, NegOp>(gatedActivation);
}

} // namespace skerry::lower
