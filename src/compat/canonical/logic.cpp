// Canonicalization patterns for comparisons, `LogicalNot`, `ToBool` and `Assert`.
#include "compat/canonical/forms.h"

namespace skerry::compat {

using namespace tf;

/// With shapes that always broadcast, there is no error to suppress.
static Outcome strictEquality(TableOp op, Emitter &e) {
  Value x = op.getOperand(0), y = op.getOperand(1);
  if (op.get<bool>("incompatible_shape_error") || !isRanked(x) || !isRanked(y))
    return {};
  for (auto [left, right] : llvm::zip(llvm::reverse(shapeOf(x)), llvm::reverse(shapeOf(y))))
    if (left != 1 && right != 1 && (left != right || left == kDynamicDim))
      return {};
  return e.remake(op, {x, y}, {{"incompatible_shape_error", true}});
}

/// The comparison that holds exactly where `op` does not; or null.
static const OpSpec *findOpposite(Operation *op) {
  static const std::pair<const OpSpec *, const OpSpec *> pairs[] = {
      {&EqualOp::spec(), &NotEqualOp::spec()},
      {&LessOp::spec(), &GreaterEqualOp::spec()},
      {&GreaterOp::spec(), &LessEqualOp::spec()}};
  for (auto [one, other] : pairs) {
    if (!one->describes(op) && !other->describes(op))
      continue;
    // No order holds between NaN and anything.
    if (one != &EqualOp::spec() && isFloat(op->getOperand(0)))
      return nullptr;
    return one->describes(op) ? other : one;
  }
  return nullptr;
}

static Outcome negateComparison(LogicalNotOp op, Emitter &e) {
  auto comparison = findProducer<TableOp>(op.getX());
  const OpSpec *opposite = comparison ? findOpposite(comparison) : nullptr;
  return opposite
             ? e.makeAll(*opposite, op.getY().getType(), comparison->getOperands(), {}, comparison)
             : Outcome();
}

/// A scalar is true unless it is zero or "", and any other tensor unless it is empty.
static Outcome toBool(ToBoolOp op, Emitter &e) {
  Value x = op.getInput();
  if (!hasStaticShape(x))
    return {};
  if (rankOf(x) > 0)
    return e.constant(Tensor::scalar(!llvm::is_contained(shapeOf(x), 0)));
  if (dtypeOf(x) == DType::Bool)
    return x;
  if (!holdsNumbers(x) && dtypeOf(x) != DType::String)
    return {};
  return e.become<NotEqualOp>({x, e.constant(Tensor::zeros(dtypeOf(x), {}))});
}

static Outcome assertTrue(AssertOp op, Emitter &) {
  return findUniform(op.getCondition()) == 1 ? Outcome::erase() : Outcome();
}

void addLogicForms(RuleSet &rules) {
  rules.add<EqualOp, NotEqualOp>(strictEquality);
  rules.add(negateComparison);
  rules.add(toBool);
  rules.add(assertTrue);
}

} // namespace skerry::compat
