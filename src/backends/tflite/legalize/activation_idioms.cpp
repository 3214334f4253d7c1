// Recognizes GELU and hard swish, which have no TensorFlow op. Both are `x` times a gate that
// depends only on `x`, and each framework spreads the constant factors differently over that
// product. The rule reads both dialects, since the optimizer uncovers more spellings.
#include "backends/tflite/legalize/lowering.h"
#include "dialects/tfl/builtin.h"

#include <numbers>

namespace skerry::legalize {
namespace {

using namespace tf;

/// Whether `op`, which may be null, is one of `Ops` with no activation fused into it.
template <typename... Ops>
bool isPlain(Operation *op) {
  return isa_and_present<Ops...>(op) && tfl::activationOf(op) == "NONE";
}

bool isSum(Operation *op) { return isPlain<AddOp, AddV2Op, tfl::AddOp>(op); }
bool isProduct(Operation *op) { return isPlain<MulOp, tfl::MulOp>(op); }

/// The value `base * factor`.
struct Scaled {
  Value base;
  double factor;
};

/// One step of `peel`, if `op` multiplies or divides by a number.
std::optional<Scaled> asScaling(Operation *op) {
  if (isPlain<NegOp, tfl::NegOp>(op))
    return Scaled{op->getOperand(0), -1};
  bool divides = isPlain<RealDivOp, tfl::DivOp>(op);
  auto operand = divides || isProduct(op) ? NumberOperand::of(op) : std::nullopt;
  if (!operand || (divides && operand->isOnLeft))
    return std::nullopt;
  return Scaled{operand->other, divides ? 1 / operand->number : operand->number};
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

/// The operand of the one of `Ops` that defines `value`, or null.
template <typename... Ops>
Value operandOf(Value value) {
  Operation *op = value ? value.getDefiningOp() : nullptr;
  return isPlain<Ops...>(op) ? op->getOperand(0) : nullptr;
}

/// The operand of `sum` other than `number`, or null.
Value besides(double number, Operation *sum) {
  std::optional<NumberOperand> operand = NumberOperand::of(sum);
  return operand && operand->number == number ? operand->other : nullptr;
}

/// What `number` was added to, to give `value`; or null.
Value without(double number, Value value) {
  return value && isSum(value.getDefiningOp()) ? besides(number, value.getDefiningOp()) : nullptr;
}

/// `x` if `gate` is `relu6(x + 3)`, or null.
Value hardGateInput(Value gate) {
  if (auto sum = gate.getDefiningOp<tfl::AddOp>(); sum && activationOf(sum) == "RELU6")
    return besides(3, sum);
  return without(3, operandOf<Relu6Op>(gate));
}

/// `factor` if `value` is `base * factor`.
std::optional<double> factorOf(Value value, Value base) {
  Scaled scaled = value ? peel(value) : Scaled{};
  return scaled.base == base ? std::optional(scaled.factor) : std::nullopt;
}

bool isCubeOf(Value value, Value x) {
  Operation *op = value.getDefiningOp();
  if (isPlain<PowOp, tfl::PowOp>(op))
    return op->getOperand(0) == x && besides(3, op) == x;
  if (!isProduct(op) || !llvm::is_contained(op->getOperands(), x))
    return false;
  Value square = op->getOperand(op->getOperand(0) == x ? 1 : 0);
  return operandOf<SquareOp, tfl::SquareOp>(square) == x ||
         (operandOf<MulOp, tfl::MulOp>(square) == x && square.getDefiningOp()->getOperand(1) == x);
}

/// A gate that equals `weight * activation(x) / x`, where `x` is the base times `inputFactor`.
struct Gate {
  enum Kind : uint8_t { Gelu, ApproximateGelu, HardSwish } kind;
  double inputFactor, weight;
};

/// `1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x^3))`
std::optional<Gate> matchTanhGate(Value gate, Value base) {
  Value argument = operandOf<TanhOp, tfl::TanhOp>(without(1, gate));
  Scaled inner = argument ? peel(argument) : Scaled{};
  Operation *sum = argument ? inner.base.getDefiningOp() : nullptr;
  if (!isSum(sum) || !isClose(inner.factor, std::sqrt(2 / std::numbers::pi)))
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
  if (std::optional<double> factor = factorOf(hardGateInput(gate), base))
    return Gate{Gate::HardSwish, *factor, 6};
  return matchTanhGate(gate, base);
}

Outcome gatedActivation(TableOp op, Emitter &e) {
  Value result = op.getResult();
  auto isFactor = [](Value operand) {
    return isa_and_present<MulOp, RealDivOp, NegOp, tfl::MulOp, tfl::DivOp, tfl::NegOp>(
        operand.getDefiningOp());
  };
  // Most products only scale some other op's result.
  if (llvm::any_of(op->getOperands(), isConstant) && llvm::none_of(op->getOperands(), isFactor))
    return {};
  // Wait for the last of the factors.
  if (!DTypeSet{DType::F32, DType::F16}.contains(dtypeOf(result)) ||
      (result.hasOneUse() && asScaling(*result.user_begin())))
    return {};
  Scaled whole = peel(result);
  Operation *product = whole.base.getDefiningOp();
  for (unsigned side = 0; isProduct(product) && side < 2; ++side) {
    Scaled x = peel(product->getOperand(side)), scaledGate = peel(product->getOperand(1 - side));
    std::optional<Gate> gate = matchGate(scaledGate.base, x.base);
    double factor =
        gate ? whole.factor * x.factor * scaledGate.factor * gate->weight / gate->inputFactor : 0;
    if (!gate || !std::isnormal(static_cast<float>(factor)))
      continue;
    auto scale = [&](Value value, double by) {
      if (isClose(by, 1))
        return e.term(value);
      return isTfOp(op)
                 ? e.term(value) * by
                 : e.make<tfl::MulOp>(value.getType(), {value, e.number(by, dtypeOf(value))});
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
  rules.anyRank.add<MulOp, RealDivOp, NegOp, tfl::MulOp, tfl::DivOp, tfl::NegOp>(gatedActivation);
}

} // namespace skerry::legalize
