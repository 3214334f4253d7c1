#include "analysis/arithmetic_count.h"

#include "dialects/tfl/ops.h"

#include "llvm/Support/CheckedArithmetic.h"

namespace skerry {

namespace {

using namespace tfl;
using Count = std::optional<int64_t>;

/// What one exponential is taken to cost.
constexpr int64_t kTranscendental = 64;

Count times(Count left, Count right) {
  return left && right ? llvm::checkedMul(*left, *right) : std::nullopt;
}
Count plus(Count left, Count right) {
  return left && right ? llvm::checkedAdd(*left, *right) : std::nullopt;
}

/// The number of elements of `value`, leaving out `front` axes at the start and `back` at the end.
Count countElements(Value value, int64_t front, int64_t back, int64_t dynamicSize) {
  if (!isRanked(value) || rankOf(value) < front + back)
    return std::nullopt;
  Shape shape(shapeOf(value).drop_front(front).drop_back(back));
  llvm::replace(shape, kDynamicDim, dynamicSize);
  return checkedElementCount(shape);
}

} // namespace

std::optional<int64_t> countArithmetic(Operation *op, int64_t dynamicSize) {
  if (!isTflOp(op) || op->getNumResults() == 0)
    return 0;
  auto elementsOf = [&](Value value, int64_t front = 0, int64_t back = 0) {
    return countElements(value, front, back, dynamicSize);
  };
  Count results = elementsOf(op->getResult(0));
  // A layer sums `terms` products for each of the `positions`, and then adds its bias.
  auto countLayer = [&](Count positions, Count terms) {
    return plus(times(positions, times(2, terms)),
                isOmitted(op->getOperands().back()) ? 0 : results);
  };
  if (isa<Conv2DOp, FullyConnectedOp>(op))
    return countLayer(results, elementsOf(op->getOperand(1), 1));
  if (isa<DepthwiseConv2DOp, Conv3DOp>(op))
    return countLayer(results, elementsOf(op->getOperand(1), 0, 1));
  if (isa<TransposeConvOp, Conv3DTransposeOp>(op))
    return countLayer(elementsOf(op->getOperand(2)), elementsOf(op->getOperand(1), 0, 1));
  if (auto product = dyn_cast<BatchMatmulOp>(op)) {
    Value left = product.getX();
    if (!isRanked(left) || rankOf(left) < 2)
      return std::nullopt;
    int64_t back = product.getAdjX() ? 1 : 0;
    return times(results, times(2, elementsOf(left, rankOf(left) - 1 - back, back)));
  }
  if (TableOp pool(op); isa<AveragePool2DOp, MaxPool2DOp>(op))
    return times(results,
                 times(pool.get<int64_t>("filter_height"), pool.get<int64_t>("filter_width")));
  if (isa<AddOp, SubOp, MulOp, DivOp, MaximumOp, MinimumOp, SquareOp, ReluOp, Relu6Op>(op))
    return results;
  if (isa<AddNOp>(op))
    return times(results, int64_t{op->getNumOperands()} - 1);
  if (isa<SumOp, MeanOp, ReduceProdOp, ReduceMaxOp, ReduceMinOp>(op))
    return elementsOf(op->getOperand(0));
  if (isa<L2NormalizationOp>(op))
    return times(results, 3);
  if (isa<LogisticOp, TanhOp, SoftmaxOp, LogSoftmaxOp, ExpOp, LogOp, EluOp, GeluOp>(op))
    return times(results, kTranscendental);
  return 0;
}

} // namespace skerry
