// Canonicalizes `tfl` ops: picks one form where several are equivalent.
#include "backends/tflite/optimize/optimizations.h"
#include "dialects/tfl/builtin.h"
#include "kernels/cast.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace skerry::optimize {

using namespace tfl;

static Outcome standardConstant(PseudoConstOp op, Emitter &e) {
  Type type = op.getResult().getType();
  bool isStandard =
      arith::ConstantOp::isBuildableWith(op.getValue(), type) && toDType(type) != DType::String;
  return isStandard ? e.liteConstant(op.getValue(), type) : Outcome();
}

/// The constant `numbers` in the element type of `op`'s result.
static Outcome constantFor(TableOp op, ArrayRef<int64_t> numbers, Emitter &e) {
  Value result = op.getResult();
  std::optional<DType> dtype = toDType(result.getType());
  if (!dtype || !kIndexTypes.contains(*dtype) ||
      checkedElementCount(shapeOf(result)) != std::ssize(numbers))
    return {};
  return e.constant(kernels::cast(Tensor::of(shapeOf(result), numbers), *dtype));
}

static Outcome knownShape(ShapeOp op, Emitter &e) {
  return hasStaticShape(op.getInput()) ? constantFor(op, shapeOf(op.getInput()), e) : Outcome();
}

static Outcome knownRank(RankOp op, Emitter &e) {
  return constantFor(op, rankOf(op.getOperand(0)), e);
}

/// A -1 beside a 0 in the target stands for a size that follows from the input's other sizes, and
/// not from its count of elements.
static bool mayDependOnShape(ReshapeOp op) {
  if (std::optional<Ints> target = findInts(op.getShape()))
    return llvm::is_contained(*target, -1) && llvm::is_contained(*target, 0);
  return !hasStaticShape(op.getInput()) || llvm::is_contained(shapeOf(op.getInput()), 0);
}

static Outcome mergeReshapes(ReshapeOp op, Emitter &e) {
  Operation *previous = op.getInput().getDefiningOp();
  if (!isa_and_present<ReshapeOp, SqueezeOp, ExpandDimsOp>(previous) ||
      (isa<ReshapeOp>(previous) && mayDependOnShape(op)))
    return {};
  return e.become<ReshapeOp>({previous->getOperand(0), op.getShape()});
}

static Outcome simplifyPack(PackOp op, Emitter &e) {
  int64_t rank = rankOf(op.getResult());
  auto unpack = op.getOperand(0).getDefiningOp<UnpackOp>();
  if (unpack && llvm::equal(unpack->getResults(), op->getOperands()) &&
      fromFront(unpack.getAxis(), rank) == fromFront(op.getAxis(), rank) &&
      unpack.getInput().getType() == op.getResult().getType())
    return unpack.getInput();
  return op->getNumOperands() == 1 ? reshapeLike(op, op.getOperand(0), e) : Outcome();
}

static Outcome dropEmptyParts(ConcatenationOp op, Emitter &e) {
  std::optional<int64_t> axis = normalizeAxis(op.getAxis(), rankOf(op.getResult()));
  SmallVector<Value> parts(op->getOperands());
  llvm::erase_if(
      parts, [&](Value part) { return axis && *axis < rankOf(part) && shapeOf(part)[*axis] == 0; });
  if (parts.size() == 1 && parts.front().getType() == op.getResult().getType() &&
      activationOf(op) == "NONE")
    return parts.front();
  return parts.empty() || parts.size() == op->getNumOperands() ? Outcome() : e.remake(op, parts);
}

/// A broadcast that repeats nothing only adds axes of size 1.
static Outcome broadcastToReshape(BroadcastToOp op, Emitter &e) {
  Value input = op.getInput(), shape = op.getShape();
  if (!hasStaticShape(input) || !hasStaticShape(op.getResult()) ||
      elementCount(shapeOf(input)) != elementCount(shapeOf(op.getResult())))
    return {};
  if (isConstant(shape))
    return reshapeLike(op, input, e);
  Type int32s = makeTensorType(findShape(shape), toElementType(e.getContext(), DType::I32));
  return e.become<ReshapeOp>(
      {input, shape.getType() == int32s ? shape : e.make<CastOp>(int32s, shape)});
}

/// A transpose of too high a rank for the kernel may do without its axes of size 1.
static Outcome lowerRankOfTranspose(TransposeOp op, Emitter &e) {
  std::optional<Ints> order = findOrder(op);
  ArrayRef<int64_t> shape = shapeOf(op.getInput());
  if (!order || std::ssize(shape) <= Builtin::of(op)->maxRank || !isStatic(shape) ||
      !llvm::is_contained(shape, 1))
    return {};
  Shape squeezed(shape);
  llvm::erase(squeezed, 1);
  Ints moved;
  for (int64_t axis : *order)
    if (shape[axis] != 1)
      moved.push_back(axis - llvm::count(shape.take_front(axis), 1));
  Value input = reshaped(op.getInput(), squeezed, e);
  return input ? reshapeLike(op, transposed(input, moved, e), e) : Outcome();
}

static Outcome narrowPadding(TableOp op, Emitter &e) {
  SmallVector<Value> operands(op->getOperands());
  std::optional<Ints> pads =
      getElementTypeOrSelf(operands[1]).isInteger(64) ? findInts(operands[1]) : std::nullopt;
  if (!pads || pads->size() % 2 != 0)
    return {};
  operands[1] = e.paddings(*pads);
  return e.remake(op, operands);
}

static Rules::Function omitZeroBias(unsigned index) {
  return [=](TableOp op, Emitter &e) -> Outcome {
    if (op->getNumResults() != 1 || !isFloat(op.getOperand(index)) ||
        findUniform(op.getOperand(index)) != 0)
      return {};
    SmallVector<Value> operands(op->getOperands());
    operands[index] = e.omitted();
    return e.remake(op, operands);
  };
}

void addCanonicalRules(Rules &rules) {
  constexpr unsigned kDenseBias = 2, kProjectionBias = 17;
  rules.add(standardConstant);
  rules.add(knownShape);
  rules.add(knownRank);
  rules.anyRank.add(mergeReshapes);
  rules.add(simplifyPack);
  rules.add(dropEmptyParts);
  rules.add(broadcastToReshape);
  rules.add(lowerRankOfTranspose);
  rules.add<PadOp, Padv2Op>(narrowPadding);
  rules.add<FullyConnectedOp>(omitZeroBias(kDenseBias));
  rules.add<LstmOp>(omitZeroBias(kProjectionBias));
}

} // namespace skerry::optimize
