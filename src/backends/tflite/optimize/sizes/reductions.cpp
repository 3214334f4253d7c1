// Reductions over very many elements, and over none.
//
// Along the last axes, TensorFlow adds in a tree. TFLite's plain kernels have one accumulator,
// whose error grows with the count, to percents at millions of elements. Along other axes both add
// row after row, and agree. The delegate may leave the result of an empty reduction unwritten.
#include "backends/tflite/optimize/sizes/guards.h"
#include "targets/target.h"

namespace skerry::optimize {
namespace {

using namespace tfl;

std::optional<Ints> findReducedAxes(TableOp op) {
  Value input = op.getOperand(0);
  std::optional<Ints> given = isFloat32(input) ? findInts(op.getOperand(1)) : std::nullopt;
  return given ? normalizeAxes(*given, rankOf(input)) : std::nullopt;
}

bool hasDynamicSize(Value value, ArrayRef<int64_t> axes) {
  return llvm::any_of(axes, [&](int64_t axis) { return shapeOf(value)[axis] == kDynamicDim; });
}

/// `value` with one more element, `neutral`, along each of `axes` that is dynamic.
Term padDynamicAxes(Value value, ArrayRef<int64_t> axes, double neutral, Emitter &e) {
  if (!hasDynamicSize(value, axes))
    return e.term(value);
  Ints pads(2 * rankOf(value), 0);
  for (int64_t axis : axes)
    pads[2 * axis + 1] = shapeOf(value)[axis] == kDynamicDim;
  return e.make<tf::PadV2Op>({value, e.paddings(pads), e.number(neutral, DType::F32)});
}

/// `value` with `axis` cut into as many blocks as each has elements, and filled up with zeros.
Term cutIntoBlocks(Value value, int64_t axis, Emitter &e) {
  Term length = e.size(value, axis);
  Term side = e.cast(apply<tf::SqrtOp>(e.cast(length, DType::F32)), DType::I32) + 1.0;
  Tensor isEnd = Tensor::generate<int32_t>({rankOf(value), 2},
                                           [&](int64_t index) { return index == 2 * axis + 1; });
  Term padded = e.make<tf::PadOp>({value, e.constant(isEnd) * (side * side - length)});
  SmallVector<Value> sizes = e.sizes(value);
  sizes[axis] = side;
  sizes.insert(sizes.begin() + axis, side);
  return e.reshape(padded, sizes);
}

/// A part of a sum.
struct Stage {
  Ints axes;
  bool isInBlocks = false; // its one axis is too long by itself
};

/// Whether the dynamic `axis` can be expected to grow long, as that of a signal does. Beside other
/// large or dynamic axes it would take more memory than a device has.
bool mayBeLong(ArrayRef<int64_t> shape, ArrayRef<int64_t> reduced, int64_t axis) {
  constexpr int64_t kMostSignals = 16;
  Shape others(shape);
  others[axis] = 1;
  if (others.front() == kDynamicDim && !llvm::is_contained(reduced, 0))
    others.front() = 1; // a batch
  return isStatic(others) && elementCount(others) <= kMostSignals;
}

/// Splits the sum over `reduced` so that no stage adds up a long run of neighbouring elements.
SmallVector<Stage> planStages(ArrayRef<int64_t> shape, ArrayRef<int64_t> reduced) {
  constexpr int64_t kUsualDynamicSize = 4096;
  SmallVector<Stage> stages(1);
  int64_t count = 1;
  for (int64_t axis = std::ssize(shape) - 1; axis >= 0; --axis) {
    if (shape[axis] == 1)
      continue;
    if (!llvm::is_contained(reduced, axis))
      break;
    bool isDynamic = shape[axis] == kDynamicDim;
    bool isLong = isDynamic ? mayBeLong(shape, reduced, axis) : shape[axis] > kLongestSum;
    int64_t size = isLong ? kLongestSum : isDynamic ? kUsualDynamicSize : shape[axis];
    if (count * size > kLongestSum) {
      stages.emplace_back();
      count = 1;
    }
    count *= size;
    stages.back().axes.push_back(axis);
    stages.back().isInBlocks = isLong;
  }
  return stages;
}

Outcome guardSum(TableOp op, Emitter &e, const EmptyTensors &empties) {
  Value input = op.getOperand(0);
  std::optional<Ints> axes = findReducedAxes(op);
  if (!axes || llvm::is_contained(shapeOf(input), 0))
    return {};
  // The mean of an empty tensor is of no use, so it is guarded only where one is expected.
  bool isMean = isa<MeanOp>(op.getOperation());
  bool guardsEmpty = hasFault(op, Fault::EmptyReductionIsWrong) && hasDynamicSize(input, *axes) &&
                     (!isMean || empties.mayBeEmpty(input));
  SmallVector<Stage> stages(1);
  if (hasFault(op, Fault::LongSumLosesPrecision))
    stages = planStages(shapeOf(input), *axes);
  if (stages.size() == 1 && !stages.front().isInBlocks && !guardsEmpty)
    return {};

  auto sumOver = [&](Value value, ArrayRef<int64_t> over, bool keepsAxes) {
    return e.make<tf::SumOp>({value, e.integers(over)}, {{"keep_dims", keepsAxes}});
  };
  Term sum = e.term(input);
  Ints unguarded = guardsEmpty ? *axes : Ints();
  for (const Stage &stage : stages) {
    if (stage.isInBlocks) {
      int64_t axis = stage.axes.front();
      sum = sumOver(cutIntoBlocks(sum, axis, e), axis + 1, false);
      llvm::erase(unguarded, axis);
    }
    sum = padDynamicAxes(sum, std::exchange(unguarded, {}), 0, e);
    bool isLast = &stage == &stages.back();
    sum = isLast ? sumOver(sum, *axes, op.get<bool>("keep_dims")) : sumOver(sum, stage.axes, true);
  }
  if (!isMean)
    return sum;
  // A product has an integer kernel, but would turn the mean of an empty tensor into 0.
  Term count = e.cast(e.size(input, *axes), DType::F32);
  return isConstant(count) ? sum * (1 / count) : sum / count;
}

Outcome guardExtreme(TableOp op, Emitter &e, const EmptyTensors &empties) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  Value input = op.getOperand(0);
  std::optional<Ints> axes = findReducedAxes(op);
  if (!hasFault(op, Fault::EmptyReductionIsWrong) || !axes || !empties.mayBeEmpty(input, *axes))
    return {};
  double neutral = isa<ReduceMaxOp>(op.getOperation()) ? -kInfinity : kInfinity;
  return e.remake(op, {padDynamicAxes(input, *axes, neutral, e), op.getOperand(1)});
}

/// A product of two computed matrices with a long inner axis, such as a Gram matrix of an image,
/// is a sum of the products of their blocks.
Outcome splitLongProduct(BatchMatmulOp op, Emitter &e) {
  if (!hasFault(op, Fault::LongSumLosesPrecision))
    return {};
  Value x = op.getX(), y = op.getY();
  if (!isFloat32(x) || !isFloat32(y) || !isRanked(y) || op.getAdjX() || isConstant(y) ||
      shapeOf(x).back() <= kLongestSum)
    return {};
  auto stackBlocks = [&](Value matrices, bool isInnerAxisLast) {
    int64_t rank = rankOf(matrices);
    if (!isInnerAxisLast)
      return cutIntoBlocks(matrices, rank - 2, e);
    Ints order = axesBetween(0, rank + 1);
    std::swap(order[rank - 2], order[rank - 1]);
    return e.transpose(cutIntoBlocks(matrices, rank - 1, e), order);
  };
  Term products = e.make<tf::BatchMatMulV2Op>({stackBlocks(x, true), stackBlocks(y, op.getAdjY())},
                                              {{"adj_y", op.getAdjY()}});
  return e.make<tf::SumOp>({products, e.integer(-3)});
}

} // namespace

void addReductionGuards(Guards &guards, const EmptyTensors &empties) {
  guards.add<SumOp, MeanOp>([&](TableOp op, Emitter &e) { return guardSum(op, e, empties); });
  guards.add<ReduceMaxOp, ReduceMinOp>(
      [&](TableOp op, Emitter &e) { return guardExtreme(op, e, empties); });
  guards.add(splitLongProduct);
}

} // namespace skerry::optimize
