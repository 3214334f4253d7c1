// Moves reshapes that only add or drop axes of size 1 to where they cancel. They stand around each
// 1-D convolution, and after many reductions.
#include "backends/tflite/optimize/optimizations.h"

namespace skerry::optimize {

using namespace tfl;

static Shape withoutUnitAxes(Value value) {
  Shape shape(shapeOf(value));
  llvm::erase(shape, 1);
  return shape;
}

/// The reshape that defines `value`, if it only adds or drops axes of size 1 and its input has a
/// rank that every kernel takes.
static ReshapeOp findUnitReshape(Value value) {
  auto reshape = value.getDefiningOp<ReshapeOp>();
  bool fits = reshape && isRanked(reshape.getInput()) && rankOf(reshape.getInput()) <= 4 &&
              findConstantTarget(shapeOf(value)) &&
              withoutUnitAxes(value) == withoutUnitAxes(reshape.getInput());
  return fits ? reshape : ReshapeOp();
}

/// Any reshape will do between two operands that it has the same static effect on.
static ReshapeOp findSinkable(Value operand, TableOp op) {
  auto reshape = op->getNumOperands() == 2 ? findSoleProducer<ReshapeOp>(operand) : ReshapeOp();
  bool isStaticPair = reshape && hasStaticShape(operand) && hasStaticShape(reshape.getInput()) &&
                      rankOf(reshape.getInput()) <= 4;
  return isStaticPair ? reshape : findUnitReshape(operand);
}

/// For an op whose operands all have the type of its result, so that it neither broadcasts nor
/// casts.
static Outcome sinkBelowElementwise(TableOp op, Emitter &e) {
  SmallVector<Value> sources;
  for (Value operand : op->getOperands()) {
    ReshapeOp reshape = findSinkable(operand, op);
    if (!reshape || operand.getType() != op.getResult().getType())
      return {};
    sources.push_back(reshape.getInput());
  }
  auto dying = llvm::count_if(op->getOperands(), [](Value value) { return value.hasOneUse(); });
  if (!llvm::all_equal(TypeRange(ValueRange(sources))) ||
      dying + feedsOnlyReshape(op.getResult()) < op->getNumOperands())
    return {};
  Value result = e.makeAll(op.getSpec(), sources.front().getType(), sources, {}, op).front();
  return reshapeLike(op, result, e);
}

static Outcome sinkBelowPadding(PadOp op, Emitter &e) {
  ReshapeOp reshape = findUnitReshape(op.getInput());
  std::optional<Ints> pads = findInts(op.getPadding());
  if (!reshape || !pads || std::ssize(*pads) != 2 * rankOf(op.getInput()) ||
      rankOf(op.getResult()) != rankOf(op.getInput()) ||
      !findConstantTarget(shapeOf(op.getResult())))
    return {};
  bool meetsPadding = op.getInput().hasOneUse() && findSoleProducer<PadOp>(reshape.getInput());
  if (!meetsPadding && !feedsOnlyReshape(op.getResult()))
    return {};
  Shape shape(shapeOf(reshape.getInput()));
  Ints moved(2 * shape.size(), 0);
  size_t target = 0;
  for (auto [axis, size] : llvm::enumerate(shapeOf(op.getInput()))) {
    int64_t before = (*pads)[2 * axis], after = (*pads)[2 * axis + 1];
    if (size == 1 && (before != 0 || after != 0))
      return {};
    if (size == 1)
      continue;
    while (shape[target] == 1)
      ++target;
    moved[2 * target] = before;
    moved[2 * target + 1] = after;
    shape[target++] = shapeOf(op.getResult())[axis];
  }
  Value padded =
      e.make<PadOp>(withShape(op.getResult(), shape), {reshape.getInput(), e.paddings(moved)});
  return reshapeLike(op, padded, e);
}

/// A reshape that puts back the axes that a reduction dropped.
static Outcome keepReducedAxes(ReshapeOp op, Emitter &e) {
  auto reduction = findSoleProducer<TableOp>(op.getInput());
  if (!isReduction(reduction) || !findUnitReshape(op.getResult()) ||
      !isRanked(reduction.getOperand(0)))
    return {};
  Shape kept(shapeOf(reduction.getOperand(0)));
  std::optional<Ints> given = findInts(reduction.getOperand(1));
  std::optional<Ints> axes = given ? normalizeAxes(*given, std::ssize(kept)) : std::nullopt;
  if (!axes)
    return {};
  for (int64_t axis : *axes)
    kept[axis] = 1;
  if (ArrayRef(kept) != shapeOf(op.getResult()))
    return {};
  return e.makeAll(reduction.getSpec(), op->getResultTypes(), reduction->getOperands(),
                   {{"keep_dims", true}});
}

void addUnitAxisRules(Rules &rules) {
  addForElementwiseOps(rules, sinkBelowElementwise);
  rules.add(sinkBelowPadding);
  rules.add(keepReducedAxes);
}

} // namespace skerry::optimize
