// Folds for the ops whose results follow from static shapes, and for casts, reshapes and transposes
// that change nothing.
#include "compat/canonical/forms.h"
#include "kernels/cast.h"

namespace skerry::compat {

using namespace tf;

static Term sizesLike(ArrayRef<int64_t> sizes, Value model, Emitter &e) {
  return e.constant(kernels::cast(Tensor::vector(sizes), dtypeOf(model)));
}

/// For ops whose result follows from their operand's type.
static Outcome fromType(TableOp op, Emitter &e) {
  SKERRY_TRY(e.getShapes().visit(op));
  const std::optional<Tensor> &known = e.getShapes()[op.getResult()].constant;
  return known ? e.constant(*known) : Outcome();
}

static Outcome sliceOfShape(StridedSliceOp op, Emitter &e) {
  auto shape = op.getInput().getDefiningOp<ShapeOp>();
  if (!shape)
    return {};
  SKERRY_TRY(e.getShapes().visit(shape));
  return fromType(op, e);
}

static Outcome shapeOfContents(TableOp op, Emitter &e) {
  TensorType contents = getContentsType(op.getOperand(0));
  return contents && contents.hasStaticShape() ? sizesLike(contents.getShape(), op.getResult(), e)
                                               : Outcome();
}

/// Its elements are zero or unspecified.
static Outcome empty(EmptyOp op, Emitter &e) {
  Value result = op.getOutput();
  return hasStaticShape(result) && holdsNumbers(result)
             ? e.constant(Tensor::zeros(dtypeOf(result), shapeOf(result)))
             : Outcome();
}

static Outcome concatOffset(ConcatOffsetOp op, Emitter &e) {
  std::optional<int64_t> dim = findInt(op.getConcatDim());
  std::optional<Ints> first = findInts(op.getShape().front());
  std::optional<int64_t> axis =
      dim && first ? normalizeAxis(*dim, std::ssize(*first)) : std::nullopt;
  if (!axis || !first || op.getShape().size() != op->getNumResults())
    return {};
  SmallVector<Value> offsets;
  Ints offset(first->size());
  for (Value operand : op.getShape()) {
    std::optional<Ints> shape = findInts(operand);
    if (!shape || shape->size() != first->size())
      return {};
    offsets.push_back(sizesLike(offset, operand, e));
    int64_t size = std::exchange((*shape)[*axis], (*first)[*axis]);
    if (shape != first || llvm::AddOverflow(offset[*axis], size, offset[*axis]))
      return {};
  }
  return offsets;
}

/// For each of two shapes, the axes along which it is broadcast to meet the other.
static Outcome broadcastAxes(BroadcastGradientArgsOp op, Emitter &e) {
  std::optional<Ints> left = findInts(op.getS0()), right = findInts(op.getS1());
  if (!left || !right || !broadcast(toDims(*left), toDims(*right)))
    return {};
  int64_t rank = std::max(std::ssize(*left), std::ssize(*right));
  SmallVector<Value> results;
  for (const Ints &shape : {*left, *right}) {
    Ints axes;
    for (int64_t axis = 0, added = rank - std::ssize(shape); axis < rank && left != right; ++axis)
      if (axis < added || shape[axis - added] == 1)
        axes.push_back(axis);
    results.push_back(sizesLike(axes, op.getR0(), e));
  }
  return results;
}

// The rules below give the operand, which the driver takes only if it has the type of the result.

static Outcome operand(TableOp op, Emitter &) { return op.getOperand(0); }

static Outcome staticOperand(TableOp op, Emitter &) {
  return hasStaticShape(op.getOperand(0)) ? op.getOperand(0) : Outcome();
}

static Outcome tileOnce(TileOp op, Emitter &) {
  return findUniform(op.getMultiples()) == 1 ? op.getInput() : Outcome();
}

static Outcome ensuredShape(EnsureShapeOp op, Emitter &) {
  Type type = op.getInput().getType();
  Type promised = makeTensorType(op.getShape().getShape(), getElementTypeOrSelf(type));
  return refineType(type, promised) == type ? op.getInput() : Outcome();
}

Value findUntransposed(TransposeOp op) {
  std::optional<Ints> order = findPermutation(op.getPerm());
  if (!order)
    return nullptr;
  Ints identity = axesBetween(0, std::ssize(*order));
  if (order == identity)
    return op.getX();
  // A transpose in another block may be there to give a device the layout that it needs.
  auto inner = findProducer<TransposeOp>(op.getX());
  std::optional<Ints> first =
      inner && inner->getBlock() == op->getBlock() ? findInts(inner.getPerm()) : std::nullopt;
  if (!first || first->size() != order->size())
    return nullptr;
  return permuted(*first, *order) == identity ? inner.getX() : nullptr;
}

static Outcome transpose(TransposeOp op, Emitter &) {
  Value same = findUntransposed(op);
  return same ? same : Outcome();
}

void addShapeFolds(RuleSet &rules) {
  rules.add<ShapeOp, SizeOp, RankOp>(fromType);
  rules.add<VariableShapeOp, TensorListElementShapeOp>(shapeOfContents);
  rules.add(sliceOfShape);
  rules.add(empty);
  rules.add(concatOffset);
  rules.add(broadcastAxes);
  rules.add<CastOp, BitcastOp>(operand);
  rules.add<ReshapeOp, BroadcastToOp>(staticOperand);
  rules.add(tileOnce);
  rules.add(ensuredShape);
  rules.add(transpose);
}

} // namespace skerry::compat
