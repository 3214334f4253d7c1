// Simplifies a select whose condition is negated or constant, or whose branches are true and false.
#include "backends/tflite/optimize/optimizations.h"

namespace skerry::optimize {

using namespace tfl;

static Outcome simplifySelect(TableOp op, Emitter &e) {
  Value condition = op.getOperand(0), ifTrue = op.getOperand(1), ifFalse = op.getOperand(2);
  if (auto negation = condition.getDefiningOp<LogicalNotOp>())
    return e.remake(op, {negation.getOperand(0), ifFalse, ifTrue});
  // Only static types tell that an operand is not broadcast.
  Type type = op.getResult().getType();
  if (!hasStaticShape(op.getResult()))
    return {};
  if (std::optional<double> truth = findUniform(condition)) {
    Value chosen = *truth != 0 ? ifTrue : ifFalse;
    return chosen.getType() == type ? chosen : Outcome();
  }
  if (condition.getType() != type)
    return {};
  if (findUniform(ifTrue) == 1 && findUniform(ifFalse) == 0)
    return condition;
  return findUniform(ifTrue) == 0 && findUniform(ifFalse) == 1 ? e.become<LogicalNotOp>(condition)
                                                               : Outcome();
}

void addLogicRules(Rules &rules) { rules.add<SelectOp, SelectV2Op>(simplifySelect); }

} // namespace skerry::optimize
