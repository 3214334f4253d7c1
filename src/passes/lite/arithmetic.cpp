#include "passes/lite/optimizations.h"

namespace skerry::lite {

using namespace tfl;

/// `x + 0`, `x - 0`, `x * 1` and `x / 1`.
static Outcome dropNeutralOperand(TableOp op, Emitter &) {
  std::optional<NumberOperand> operand = NumberOperand::of(op);
  double neutral = isa<AddOp, SubOp>(op.getOperation()) ? 0 : 1;
  if (!operand || operand->number != neutral || activationOf(op) != "NONE" ||
      (operand->isOnLeft && !op.getSpec().has(OpSpec::Commutative)))
    return {};
  return operand->other;
}

/// `x + -y` is `x - y`.
static Outcome subtractNegated(AddOp op, Emitter &e) {
  for (unsigned side : {1, 0})
    if (auto negation = findSoleProducer<NegOp>(op.getOperand(side)))
      return e.become<SubOp>({op.getOperand(1 - side), negation.getX()});
  return {};
}

void addArithmeticRules(Rules &rules) {
  rules.add<AddOp, SubOp, MulOp, DivOp>(dropNeutralOperand);
  rules.add(subtractNegated);
}

} // namespace skerry::lite
