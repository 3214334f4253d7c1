// Shape rules for ops that read or change a shape, or make a tensor of a given shape.
#include "dialects/tfl/ops.h"
#include "kernels/cast.h"
#include "shapes/rules.h"

namespace skerry::shapes {

using namespace tf;

static Inferred scalar(TableOp, Operands &) { return Dims(); }

static Inferred shapeOfEach(TableOp, Operands &in) {
  return ResultShapes(llvm::map_range(in.all(), [](const Facts *facts) {
    return Dims{facts->shape ? Dim(std::ssize(*facts->shape)) : Dim()};
  }));
}

/// The shape that the operand `sizes` spells out.
static Inferred spelledBy(Value sizes, Operands &in) {
  std::optional<Dims> elements = in.elements(sizes);
  return elements ? SKERRY_TRY(checkSizes(*elements)) : Inferred();
}

static Inferred fill(FillOp op, Operands &in) {
  return in.rank(op.getValue()) > 1 || product(in.shape(op.getValue())).contradicts(1)
             ? mismatch()
             : spelledBy(op.getDims(), in);
}

static Inferred broadcastTo(BroadcastToOp op, Operands &in) {
  std::optional<Dims> sizes = in.elements(op.getShape());
  if (!sizes)
    return {};
  Dims shape = SKERRY_TRY(checkSizes(*sizes));
  ArrayRef<Dim> input = in.shape(op.getInput());
  if (input.size() > shape.size())
    return mismatch();
  for (auto [dim, own] : llvm::zip(llvm::reverse(shape), llvm::reverse(input))) {
    if (own != 1 && own.contradicts(dim))
      return mismatch();
    dim = own != 1 && own.isStatic() ? own : dim;
  }
  return shape;
}

static Inferred broadcastArgs(BroadcastArgsOp op, Operands &in) {
  std::optional<Dims> left = in.elements(op.getS0()), right = in.elements(op.getS1());
  return Dims{left && right ? Dim(std::max(std::ssize(*left), std::ssize(*right))) : Dim()};
}

/// Where both shapes are empty, their other sizes decide what -1 stands for. It is unknown if one
/// of those may be 0 too.
static Dim productWithoutZeros(ArrayRef<Dim> shape) {
  Dims others(llvm::make_filter_range(shape, [](Dim size) { return size != 0; }));
  return product(others).value();
}

static Inferred reshape(TableOp op, Operands &in) {
  std::optional<Dims> sizes = in.elements(op.getOperand(1));
  if (!sizes)
    return {};
  Dim count = in[op.getOperand(0)].shape ? product(in.shape(op.getOperand(0))) : Dim();
  if (count.isStatic() && count != 0 &&
      llvm::count_if(*sizes, [](Dim size) { return !size.isStatic() || size == -1; }) == 1)
    for (Dim &size : *sizes) // a number says more than a symbol
      size = size.isStatic() ? size : Dim();
  Dims others;
  llvm::copy_if(*sizes, std::back_inserter(others),
                [](Dim size) { return size.isKnown() && size != -1; });
  if (llvm::count(*sizes, Dim(-1)) > 1)
    return fail("more than one size is -1");
  // One size that is -1 follows from the others. So does an unknown one, unless they may be 0.
  Dim rest =
      others.size() + 1 == sizes->size() ? count / product(SKERRY_TRY(checkSizes(others))) : Dim();
  if (!llvm::is_contained(*sizes, Dim(-1)) && !product(others).isStatic())
    rest = Dim();
  if (count == 0 && product(others) == 0 && others.size() + 1 == sizes->size() &&
      llvm::is_contained(*sizes, Dim(-1)))
    rest = productWithoutZeros(in.shape(op.getOperand(0))) / productWithoutZeros(others);
  Dims filled = *sizes;
  for (Dim &size : filled)
    size = size.isKnown() && size != -1 ? size : rest;
  if (count.contradicts(product(filled)))
    return fail("{0} elements do not make the shape {1}", count.value(),
                formatShape(toShape(*sizes)));
  return SKERRY_TRY(checkSizes(filled));
}

static Inferred ensureShape(EnsureShapeOp op, Operands &in) {
  std::optional<Shape> promised = op.getShape().getShape();
  const std::optional<Dims> &actual = in[op.getInput()].shape;
  if (!promised || !actual)
    return promised ? toDims(*promised) : actual;
  std::optional<Dims> both = unify(*actual, toDims(*promised));
  return both ? Inferred(both) : fail("it expects {0}", formatShape(*promised));
}

static Inferred expandDims(ExpandDimsOp op, Operands &in) {
  Dims shape = in.shape(op.getInput());
  std::optional<int64_t> axis = in.integer(op.getDim());
  if (!axis)
    return unknownDims(std::ssize(shape) + 1);
  shape.insert(shape.begin() + SKERRY_TRY(checkAxis(*axis, std::ssize(shape) + 1)), 1);
  return shape;
}

static Inferred squeeze(SqueezeOp op, Operands &in) {
  const Dims &input = in.shape(op.getInput());
  Ints axes = SKERRY_TRY(checkAxes(op.getSqueezeDims(), std::ssize(input)));
  if (axes.empty() && !isStatic(toShape(input)))
    return {}; // a dynamic dimension goes or stays by its size
  Dims shape;
  for (auto [axis, dim] : llvm::enumerate(input)) {
    if (axes.empty() ? dim != 1 : !llvm::is_contained(axes, static_cast<int64_t>(axis)))
      shape.push_back(dim);
    else if (dim.contradicts(1))
      return fail("axis {0} does not have the size 1", axis);
  }
  return shape;
}

static Inferred transpose(TableOp op, Operands &in) {
  const Dims &input = in.shape(op.getOperand(0));
  std::optional<Ints> order = in.ints(op.getOperand(1));
  if (!order)
    return unknownDims(std::ssize(input));
  if (order->size() != input.size() ||
      SKERRY_TRY(checkAxes(*order, std::ssize(input))).size() != input.size())
    return fail("{0} is not an order of its axes", formatShape(ArrayRef(*order).take_front(8)));
  return Dims(permuted(input, fromFront(*order, std::ssize(input))));
}

/// How many steps lead from `start` to `limit` or past it; nothing if they lead away.
static std::optional<uint64_t> countSteps(int64_t start, int64_t limit, int64_t step) {
  if (step == 0 || (start != limit && (start < limit) != (step > 0)))
    return std::nullopt;
  auto distance = [](int64_t from, int64_t to) {
    return static_cast<uint64_t>(std::max(from, to)) - static_cast<uint64_t>(std::min(from, to));
  };
  return llvm::divideCeil(distance(start, limit), distance(0, step));
}

/// The same for floats, where the count depends on how `T` rounds.
template <typename T>
static std::optional<uint64_t> countFloatSteps(Operands &in) {
  auto number = [&](size_t index) {
    const std::optional<Tensor> &constant = in.all()[index]->constant;
    return static_cast<T>(constant ? kernels::uniformValue(*constant).value_or(0) : 0);
  };
  T steps = (number(1) - number(0)) / number(2);
  if (steps >= 0 && steps <= kMaxElements)
    return static_cast<uint64_t>(std::ceil(steps));
  return std::nullopt;
}

static Inferred range(RangeOp op, Operands &in) {
  for (Value operand : op->getOperands())
    if (product(in.shape(operand)).contradicts(1))
      return mismatch();
  std::optional<int64_t> start = in.integer(op.getStart()), limit = in.integer(op.getLimit()),
                         step = in.integer(op.getDelta());
  if (!llvm::all_of(in.all(), [](const Facts *facts) { return facts->constant.has_value(); })) {
    const std::optional<Dims> &size = in[op.getLimit()].elements;
    return Dims{start == 0 && step == 1 && size && size->front().isNonNegative() ? size->front()
                                                                                 : Dim()};
  }
  std::optional<uint64_t> count = start && limit && step ? countSteps(*start, *limit, *step)
                                  : dtypeOf(op.getOutput()) == DType::F32
                                      ? countFloatSteps<float>(in)
                                      : countFloatSteps<double>(in);
  if (!count || *count > kMaxElements)
    return fail("its step does not lead from its start to its limit");
  return Dims{static_cast<int64_t>(*count)};
}

static Inferred oneHot(OneHotOp op, Operands &in) {
  Dims shape = in.shape(op.getIndices());
  int64_t axis = SKERRY_TRY(checkAxis(op.getAxis(), std::ssize(shape) + 1));
  Dims depth = SKERRY_TRY(checkSizes(in.elements(op.getDepth()).value_or(Dims())));
  if (depth.size() != 1 || in.rank(op.getOnValue()) != 0 || in.rank(op.getOffValue()) != 0)
    return mismatch();
  shape.insert(shape.begin() + axis, depth.front());
  return shape;
}

static Inferred readVariable(ReadVariableOp op, Operands &) {
  TensorType contents = getContentsType(op.getResource());
  return contents && contents.hasRank() ? toDims(contents.getShape()) : Inferred();
}

static Inferred lookup(LookupTableFindV2Op op, Operands &in) {
  return op.getTableHandle().getDefiningOp<HashTableV2Op>() ? in[op.getKeys()].shape : std::nullopt;
}

static Inferred spelledByFirst(TableOp op, Operands &in) { return spelledBy(op.getOperand(0), in); }

void addShapeRules(Rules &rules) {
  rules.anyRank.add<SizeOp, RankOp, ToBoolOp, L2LossOp, LookupTableSizeV2Op>(scalar);
  rules.anyRank.add<ShapeOp, ShapeNOp>(shapeOfEach);
  rules.anyRank.add<ReshapeOp, tfl::ReshapeOp>(reshape);
  rules.anyRank.add(ensureShape);
  rules.anyRank.add(readVariable);
  rules.anyRank.add(lookup);
  rules.add<RandomUniformOp, RandomStandardNormalOp>(spelledByFirst);
  rules.add<StatelessRandomGetKeyCounterOp, StatelessRandomGetKeyCounterAlgOp>(
      [](TableOp, Operands &) { return ResultShapes{Dims{1}, Dims{2}, Dims()}; });
  rules.add<StatelessRandomGetAlgOp>(scalar);
  rules.add<StatelessRandomUniformOp, StatelessRandomUniformV2Op, StatelessRandomNormalOp,
            StatelessRandomNormalV2Op, StatelessTruncatedNormalOp, StatelessTruncatedNormalV2Op,
            StatelessRandomUniformIntOp, StatelessRandomUniformIntV2Op,
            StatelessRandomUniformFullIntOp, StatelessRandomUniformFullIntV2Op, StridedSliceGradOp>(
      spelledByFirst);
  rules.add<BroadcastGradientArgsOp>([](TableOp, Operands &) { return unknownDims(1); });
  rules.add(fill);
  rules.add(broadcastTo);
  rules.add(broadcastArgs);
  rules.add(expandDims);
  rules.add(squeeze);
  rules.add<TransposeOp>(transpose);
  rules.verifyOnly.add<tfl::TransposeOp>(transpose);
  rules.add(range);
  rules.add(oneHot);
}

} // namespace skerry::shapes
