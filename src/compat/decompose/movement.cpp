// Ops that only fill, pick or move elements, as TensorFlow's own pass spells them.
#include "compat/decompose/formulas.h"

namespace skerry::compat {

using namespace tf;

/// Beyond this, an op for each row would take more memory than the rows.
constexpr int64_t kMostRows = 1 << 16;

static RuleSet::Function filledLike(double number) {
  return [=](TableOp op, Emitter &e) -> Outcome {
    Term x = e.term(op.getOperand(0));
    return holdsNumbers(x)
               ? e.become<BroadcastToOp>({scalarLike(number, x), e.make<ShapeOp>(DType::I64, x)})
               : Outcome();
  };
}

static Term zeros(Value shape, Value model, Emitter &e) {
  return e.make<BroadcastToOp>({e.constant(Tensor::zeros(dtypeOf(model), {})), shape});
}

static Outcome fill(FillOp op, Emitter &e) {
  return e.become<BroadcastToOp>({op.getValue(), op.getDims()});
}

static Outcome pad(PadOp op, Emitter &e) {
  return e.become<PadV2Op>(
      {op.getInput(), op.getPaddings(), e.constant(Tensor::zeros(dtypeOf(op.getInput()), {}))});
}

static Outcome pack(PackOp op, Emitter &e) {
  Term axis = int64Scalar(op.getAxis(), e);
  SmallVector<Value> operands;
  for (Value value : op.getValues())
    operands.push_back(e.make<ExpandDimsOp>({value, axis}));
  operands.push_back(axis);
  return e.become<ConcatV2Op>(operands);
}

static Outcome scatter(ScatterNdOp op, Emitter &e) {
  return e.become<TensorScatterAddOp>(
      {zeros(op.getShape(), op.getOutput(), e), op.getIndices(), op.getUpdates()});
}

static Outcome invertPermutation(InvertPermutationOp op, Emitter &e) {
  Term order = e.term(op.getX());
  if (!hasRank(order, 1) || !hasStaticShape(order))
    return {};
  Term count = e.size(order, 0), positions = e.cast(e.range(count), dtypeOf(order));
  return e.become<TensorScatterAddOp>(
      {zeros(e.shape(order), order, e), e.expandDims(order, 1), positions});
}

/// Of rows that have the same index, the last counts.
static Outcome stitch(TableOp op, Emitter &e) {
  Value result = op.getResult();
  if (!hasStaticShape(result) || rankOf(result) == 0 || shapeOf(result).front() > kMostRows ||
      llvm::is_contained(shapeOf(result), 0))
    return {};
  Shape stacked(shapeOf(result));
  SmallVector<Value> rows(std::exchange(stacked.front(), -1));
  Type rowType =
      RankedTensorType::get(ArrayRef(stacked).drop_front(), getElementTypeOrSelf(result));
  for (auto [where, data] : llvm::zip(op.getOperandGroup(0), op.getOperandGroup(1))) {
    std::optional<Ints> indices = findInts(where);
    if (!indices)
      return {};
    if (indices->empty())
      continue;
    SmallVector<Value> each =
        e.makeAll(UnpackOp::spec(), SmallVector<Type>(indices->size(), rowType),
                  reshapeTo(e.term(data), stacked));
    for (auto [index, row] : llvm::zip(*indices, each)) {
      if (index < 0 || index >= std::ssize(rows))
        return {};
      rows[index] = row;
    }
  }
  return llvm::is_contained(rows, Value()) ? Outcome() : e.make<PackOp>(rows);
}

static Outcome roll(RollOp op, Emitter &e) {
  std::optional<Ints> shifts = findInts(op.getShift()), axes = findInts(op.getAxis());
  Term rolled = e.term(op.getInput());
  if (!shifts || !axes || shifts->size() != axes->size() || !hasStaticShape(rolled) ||
      llvm::is_contained(shapeOf(rolled), 0))
    return {};
  Shape shape(shapeOf(rolled));
  for (auto [shift, given] : llvm::zip(*shifts, *axes)) {
    std::optional<int64_t> axis = normalizeAxis(given, std::ssize(shape));
    if (!axis)
      return {};
    auto part = [&](int64_t first, int64_t count) {
      Ints begin(shape.size()), sizes = shape;
      begin[*axis] = first;
      sizes[*axis] = count;
      return e.make<SliceOp>({rolled, int64Vector(begin, e), int64Vector(sizes, e)});
    };
    int64_t length = shape[*axis], wrapped = llvm::mod(shift, length);
    if (wrapped != 0)
      rolled = e.concat({part(length - wrapped, wrapped), part(0, length - wrapped)}, *axis);
  }
  return rolled;
}

/// A negative count keeps all the diagonals on its side.
static Outcome bandPart(MatrixBandPartOp op, Emitter &e) {
  Term input = e.term(op.getInput()), lower = e.term(op.getNumLower()),
       upper = e.term(op.getNumUpper());
  int64_t rank = isRanked(input) ? rankOf(input) : 0;
  if ((isRanked(input) && rank < 2) || !holdsNumbers(input))
    return {};
  Term rows = e.cast(e.size(input, rank - 2), dtypeOf(lower)),
       columns = e.cast(e.size(input, rank - 1), dtypeOf(lower));
  lower = e.select(apply<LessOp>(lower, 0.0), rows, lower);
  upper = e.select(apply<LessOp>(upper, 0.0), columns, upper);
  auto upTo = [&](Term count) {
    return e.make<RangeOp>({scalarLike(0, count), count, scalarLike(1, count)});
  };
  Term below = e.expandDims(upTo(rows), -1) - upTo(columns);
  Term isInBand =
      apply<LogicalAndOp>(apply<LessEqualOp>(below, lower), apply<GreaterEqualOp>(below, -upper));
  return e.select(isInBand, input, apply<ZerosLikeOp>(input));
}

void addMovementFormulas(RuleSet &rules) {
  rules.add<ZerosLikeOp>(filledLike(0));
  rules.add<OnesLikeOp>(filledLike(1));
  rules.add(fill);
  rules.add(pad);
  rules.add(pack);
  rules.add(scatter);
  rules.add(invertPermutation);
  rules.add<DynamicStitchOp, ParallelDynamicStitchOp>(stitch);
  rules.add(roll);
  rules.add(bandPart);
}

} // namespace skerry::compat
