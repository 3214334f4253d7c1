// Removes the ops whose result is one of their operands.
#include "backends/tflite/optimize/optimizations.h"

namespace skerry::optimize {

using namespace tfl;

/// Replaces an op by its operand `index`, if that has the result's type and `changesNothing` holds.
static Rules::Function forwardIf(bool (*changesNothing)(TableOp), unsigned index = 0) {
  return [=](TableOp op, Emitter &) {
    Value operand = op.getOperand(index);
    return operand.getType() == op.getResult().getType() && changesNothing(op) ? operand
                                                                               : Outcome();
  };
}

static bool always(TableOp) { return true; }

/// Equal types prove equal shapes if at most one size is dynamic, as the element count fixes that
/// one.
static bool isIdleReshape(TableOp op) {
  return findConstantTarget(shapeOf(op.getResult())).has_value();
}

static bool isIdleTranspose(TableOp op) {
  std::optional<Ints> order = findOrder(TransposeOp(op));
  return order && llvm::is_sorted(*order);
}

static bool isIdlePadding(TableOp op) { return findUniform(op.getOperand(1)) == 0; }

static bool isIdleSlice(TableOp op) {
  std::optional<Ints> sizes = findInts(op.getOperand(2));
  return sizes && findUniform(op.getOperand(1)) == 0 &&
         llvm::equal(*sizes, shapeOf(op.getResult()),
                     [](int64_t size, int64_t whole) { return size == -1 || size == whole; });
}

static bool isIdleStridedSlice(TableOp op) {
  return hasStaticShape(op.getResult()) && findUniform(op.getOperand(3)) == 1 &&
         isConstant(op.getOperand(1)) && isConstant(op.getOperand(2));
}

/// Whether the axes in the second operand all have size 1.
static bool runsAlongUnitAxes(TableOp op) {
  ArrayRef<int64_t> shape = shapeOf(op.getResult());
  std::optional<Ints> given = findInts(op.getOperand(1));
  std::optional<Ints> axes = given ? normalizeAxes(*given, std::ssize(shape)) : std::nullopt;
  return shape.empty() ||
         (axes && llvm::all_of(*axes, [&](int64_t axis) { return shape[axis] == 1; }));
}

/// Whether `indices` is [[0], [1], ...], for all the rows of `value`.
static bool listsAllRows(Value indices, Value value) {
  if (rankOf(value) == 0 || shapeOf(indices) != ArrayRef<int64_t>{shapeOf(value).front(), 1})
    return false;
  std::optional<Ints> rows = findInts(indices);
  return rows && *rows == axesBetween(0, std::ssize(*rows));
}

/// `x + 0`, `x * 1`, `max(x, -inf)` and the like.
static Rules::Function dropOperand(double neutral) {
  return [=](TableOp op, Emitter &) -> Outcome {
    std::optional<NumberOperand> operand = NumberOperand::of(op);
    if (!operand || operand->number != neutral || activationOf(op) != "NONE" ||
        (operand->isOnLeft && !op.getSpec().has(OpSpec::Commutative)))
      return {};
    return operand->other.getType() == op.getResult().getType() ? operand->other : Outcome();
  };
}

/// `x && false`, `x || true` and `x * 0`, if the constant has the result's shape. Zero times a
/// float may be NaN.
static Rules::Function keepOperand(double absorbing) {
  return [=](TableOp op, Emitter &) -> Outcome {
    if (!getElementTypeOrSelf(op.getResult()).isInteger() || activationOf(op) != "NONE")
      return {};
    for (Value operand : op->getOperands())
      if (operand.getType() == op.getResult().getType() && hasStaticShape(operand) &&
          findUniform(operand) == absorbing)
        return operand;
    return {};
  };
}

void addIdentityRules(Rules &rules) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  rules.anyRank.add<CastOp>(forwardIf(always));
  rules.add<SqueezeOp>(forwardIf(always));
  rules.add<ReshapeOp>(forwardIf(isIdleReshape));
  rules.add<TransposeOp>(forwardIf(isIdleTranspose));
  rules.add<PadOp, Padv2Op, MirrorPadOp>(forwardIf(isIdlePadding));
  rules.add<SliceOp>(forwardIf(isIdleSlice));
  rules.add<StridedSliceOp>(forwardIf(isIdleStridedSlice));
  addForReductions(rules, forwardIf(runsAlongUnitAxes));
  rules.add<CumsumOp>(
      forwardIf([](TableOp op) { return !op.get<bool>("exclusive") && runsAlongUnitAxes(op); }));
  rules.add<GatherNdOp>(
      forwardIf([](TableOp op) { return listsAllRows(op.getOperand(1), op.getResult()); }));
  rules.add<ScatterNdOp>(
      forwardIf([](TableOp op) { return listsAllRows(op.getOperand(0), op.getResult()); }, 1));
  // The start is clamped so that the update fits.
  rules.add<DynamicUpdateSliceOp>(
      forwardIf([](TableOp op) { return hasStaticShape(op.getResult()); }, 1));

  rules.add<AddOp, SubOp, LogicalOrOp>(dropOperand(0));
  rules.add<MulOp, DivOp, PowOp, LogicalAndOp>(dropOperand(1));
  rules.add<MaximumOp>(dropOperand(-kInfinity));
  rules.add<MinimumOp>(dropOperand(kInfinity));
  rules.add<MulOp, LogicalAndOp>(keepOperand(0));
  rules.add<LogicalOrOp>(keepOperand(1));
}

} // namespace skerry::optimize
