// Folds for arithmetic `tf` ops: neutral elements, involutions and idempotent ops.
#include "compat/canonical/forms.h"
#include "kernels/cast.h"

namespace skerry::compat {

using namespace tf;

/// The rule for an op that `number` on its right, or on either side, leaves without effect.
static RuleSet::Function withNeutral(double number, bool onEitherSide) {
  return [=](TableOp op, Emitter &) -> Outcome {
    std::optional<NumberOperand> operand = NumberOperand::of(op);
    if (!operand || operand->number != number || (operand->isOnLeft && !onEitherSide))
      return {};
    return operand->other;
  };
}

static Outcome powerOfZero(PowOp op, Emitter &e) {
  if (findUniform(op.getY()) != 0 || !hasStaticShape(op.getZ()))
    return {};
  return e.constant(
      Tensor::filled(shapeOf(op.getZ()), kernels::cast(Tensor::scalar(1.0), dtypeOf(op.getZ()))));
}

static Outcome sumOfOne(AddNOp op, Emitter &) {
  SmallVector<Value> terms(
      llvm::make_filter_range(op.getInputs(), [](Value term) { return findUniform(term) != 0; }));
  if (terms.size() > 1 || (op->getNumOperands() > 1 && !hasStaticShape(op.getSum())))
    return {};
  return terms.empty() ? op.getOperand(0) : terms.front();
}

static Outcome andFalse(LogicalAndOp op, Emitter &e) {
  for (Value operand : op->getOperands())
    if (findUniform(operand) == 0 && hasStaticShape(operand) &&
        operand.getType() == op.getZ().getType())
      return e.constant(Tensor::zeros(DType::Bool, shapeOf(operand)));
  return {};
}

static Outcome leakAll(LeakyReluOp op, Emitter &) {
  return op.getAlpha() == 1 ? op.getFeatures() : Outcome();
}

/// A reduction that keeps the rank without `keep_dims` has no axes.
static Outcome sumOfNoAxes(SumOp op, Emitter &) {
  return !op.getKeepDims() && isRanked(op.getInput()) ? op.getInput() : Outcome();
}

static Outcome twiceIsNothing(TableOp op, Emitter &) {
  auto inner = findProducer<TableOp>(op.getOperand(0));
  return inner && inner->getName() == op->getName() ? inner.getOperand(0) : Outcome();
}

static Outcome twiceIsOnce(TableOp op, Emitter &) {
  Operation *inner = op.getOperand(0).getDefiningOp();
  return inner && inner->getName() == op->getName() ? op.getOperand(0) : Outcome();
}

static Outcome constantsLast(TableOp op, Emitter &e) {
  SmallVector<Value> operands(llvm::make_filter_range(op->getOperands(), std::not_fn(isConstant)));
  llvm::append_range(operands, llvm::make_filter_range(op->getOperands(), isConstant));
  if (llvm::equal(operands, op->getOperands()))
    return {};
  return e.copyAsDeclared(op, operands);
}

void addArithmeticFolds(RuleSet &rules) {
  rules.add<AddOp, AddV2Op>(withNeutral(0, /*onEitherSide=*/true));
  rules.add<MulOp>(withNeutral(1, /*onEitherSide=*/true));
  rules.add<SubOp>(withNeutral(0, /*onEitherSide=*/false));
  rules.add<DivOp, RealDivOp, PowOp>(withNeutral(1, /*onEitherSide=*/false));
  rules.add(powerOfZero);
  rules.add(sumOfOne);
  rules.add(andFalse);
  rules.add(leakAll);
  rules.add(sumOfNoAxes);
  for (const OpSpec &spec : kOps) {
    if (spec.has(OpSpec::Involution))
      rules.add(spec, twiceIsNothing);
    if (spec.has(OpSpec::Idempotent) && spec.operands.size() == 1)
      rules.add(spec, twiceIsOnce);
    if (spec.has(OpSpec::Commutative))
      rules.add(spec, constantsLast);
  }
}

} // namespace skerry::compat
