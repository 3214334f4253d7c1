// Moves reshapes that only add or drop axes of size 1 to where they cancel. They stand around each
// 1-D convolution, and after many reductions.
#include "passes/lite/optimizations.h"

namespace skerry::lite {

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

static bool feedsOnlyReshape(Value value) {
  return value.hasOneUse() && isa<ReshapeOp>(*value.user_begin());
}

static Outcome sinkBelowElementwise(TableOp op, Emitter &e) {
  SmallVector<Value> sources;
  for (Value operand : op->getOperands()) {
    ReshapeOp reshape = findUnitReshape(operand);
    if (!reshape || operand.getType() != op.getResult().getType())
      return {};
    sources.push_back(reshape.getInput());
  }
  auto dying = llvm::count_if(op->getOperands(), [](Value value) { return value.hasOneUse(); });
  if (!llvm::all_equal(TypeRange(ValueRange(sources))) ||
      dying + feedsOnlyReshape(op.getResult()) < op->getNumOperands())
    return {};
  Value result = e.makeAll(op.getSpec(), sources.front().getType(), sources, {}, op).front();
  return reshapeTo(result, op.getResult().getType(), e);
}

static Outcome sinkBelowPadding(PadOp op, Emitter &e) {
  ReshapeOp reshape = findUnitReshape(op.getInput());
  std::optional<Ints> pads = findInts(op.getPadding());
  if (!reshape || !pads || !feedsOnlyReshape(op.getResult()) ||
      !findConstantTarget(shapeOf(op.getResult())))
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
  Value padded = e.make<PadOp>(makeTensorType(shape, getElementTypeOrSelf(op.getResult())),
                               {reshape.getInput(), e.paddings(moved)});
  return reshapeTo(padded, op.getResult().getType(), e);
}

/// A reshape that puts back the axes that a reduction dropped.
static Outcome keepReducedAxes(ReshapeOp op, Emitter &e) {
  auto reduction = findSoleProducer<TableOp>(op.getInput());
  if (!reduction || !findUnitReshape(op.getResult()) ||
      !isa<MeanOp, SumOp, ReduceMaxOp, ReduceMinOp>(reduction.getOperation()))
    return {};
  std::optional<Ints> axes = findInts(reduction.getOperand(1));
  if (!axes || !isRanked(reduction.getOperand(0)))
    return {};
  Shape kept(shapeOf(reduction.getOperand(0)));
  for (int64_t axis : fromFront(*axes, std::ssize(kept)))
    kept[axis] = 1;
  if (ArrayRef(kept) != shapeOf(op.getResult()))
    return {};
  return e.makeAll(reduction.getSpec(), op->getResultTypes(), reduction->getOperands(),
                   {{"keep_dims", true}});
}

void addUnitAxisRules(Rules &rules) {
  rules.add<AddOp, SubOp, MulOp, DivOp, MaximumOp, MinimumOp, ReluOp, Relu6Op, LeakyReluOp, EluOp,
            GeluOp, HardSwishOp, LogisticOp, TanhOp>(sinkBelowElementwise);
  rules.add(sinkBelowPadding);
  rules.add(keepReducedAxes);
}

} // namespace skerry::lite
