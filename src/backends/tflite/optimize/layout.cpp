// Cancels and merges reshapes and transposes.
#include "backends/tflite/optimize/optimizations.h"
#include "kernels/cast.h"

namespace skerry::optimize {

using namespace tfl;

/// `reshape(transpose(x), target)` as `transpose(reshape(x))`, with `next` applied after it. Null
/// if the reshape joins axes, as opposed to splitting them.
static Value reshapeFirst(TransposeOp transpose, ArrayRef<int64_t> target, ArrayRef<int64_t> next,
                          Emitter &e) {
  std::optional<Ints> order = findOrder(transpose);
  if (!order || !hasStaticShape(transpose.getInput()) || !isStatic(target))
    return nullptr;
  ArrayRef<int64_t> source = shapeOf(transpose.getInput());
  SmallVector<Ints> parts(source.size()); // the axes of the target that each axis splits into
  int64_t position = 0;
  for (int64_t axis : *order) {
    int64_t size = 1;
    for (; position < std::ssize(target) && (size < source[axis] || target[position] == 1);
         ++position) {
      size *= target[position];
      parts[axis].push_back(position);
    }
    if (size != source[axis])
      return nullptr;
  }
  Ints placed;
  for (const Ints &axes : parts)
    placed.append(axes);
  Value split = placed.size() == target.size()
                    ? reshaped(transpose.getInput(), permuted(target, placed), e)
                    : nullptr;
  return split ? transposed(split, permuted(inverseOf(placed), next), e) : nullptr;
}

static Outcome simplifyTranspose(TransposeOp op, Emitter &e) {
  std::optional<Ints> order = findOrder(op);
  if (!order)
    return {};
  auto previous = op.getInput().getDefiningOp<TransposeOp>();
  if (std::optional<Ints> first = findOrder(previous); first && first->size() == order->size())
    return e.become<TransposeOp>({previous.getInput(), e.integers(permuted(*first, *order))});
  if (keepsElementOrder(shapeOf(op.getInput()), *order))
    return reshapeLike(op, op.getInput(), e);
  auto reshape = findSoleProducer<ReshapeOp>(op.getInput());
  Value merged = reshape ? reshapeFirst(findSoleProducer<TransposeOp>(reshape.getInput()),
                                        shapeOf(op.getInput()), *order, e)
                         : nullptr;
  return merged ? merged : Outcome();
}

/// A transpose is cheaper at a lower rank.
static Outcome squeezeFirst(SqueezeOp op, Emitter &e) {
  Value result = reshapeFirst(findSoleProducer<TransposeOp>(op.getInput()), shapeOf(op.getResult()),
                              axesBetween(0, rankOf(op.getResult())), e);
  return result ? result : Outcome();
}

static Outcome asReshape(TableOp op, Emitter &e) { return reshapeLike(op, op.getOperand(0), e); }

/// Joining the slices along an axis merges it with the next one.
static Outcome joinUnpacked(ConcatenationOp op, Emitter &e) {
  auto unpack = op.getOperand(0).getDefiningOp<UnpackOp>();
  int64_t rank = rankOf(op.getResult());
  std::optional<Ints> target = findConstantTarget(shapeOf(op.getResult()));
  if (!unpack || !target || !llvm::equal(unpack->getResults(), op->getOperands()) ||
      activationOf(op) != "NONE" ||
      fromFront(unpack.getAxis(), rank + 1) != fromFront(op.getAxis(), rank) ||
      getElementTypeOrSelf(unpack.getInput()) != getElementTypeOrSelf(op.getResult()) ||
      !llvm::all_of(*target, llvm::isInt<32>))
    return {};
  return e.become<ReshapeOp>(
      {unpack.getInput(),
       pseudoConstant(kernels::cast(Tensor::vector<int64_t>(*target), DType::I32), e)});
}

void addLayoutRules(Rules &rules) {
  rules.add(simplifyTranspose);
  rules.add(squeezeFirst);
  rules.add<SqueezeOp, ExpandDimsOp>(asReshape);
  rules.add(joinUnpacked);
}

} // namespace skerry::optimize
