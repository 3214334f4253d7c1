// Ops that give or take positions: ARG_MAX, TOPK_V2 and ONE_HOT.
#include "backends/tflite/optimize/optimizations.h"
#include "kernels/cast.h"

namespace skerry::optimize {

using namespace tfl;

/// A softmax keeps the largest element along its axis the largest. The smallest it may not keep
/// apart, since it rounds all that lie far below the largest to the same value.
static Outcome skipSoftmax(ArgMaxOp op, Emitter &e) {
  auto softmax = op.getInput().getDefiningOp<TableOp>();
  bool keepsWinner = OpList<LogSoftmaxOp>::contains(softmax) ||
                     (OpList<SoftmaxOp>::contains(softmax) && softmax.get<float>("beta") > 0);
  if (!keepsWinner || !isFloat32(softmax.getResult()) || !isLastAxis(op.getDim(), op.getInput()))
    return {};
  return e.remake(op, {softmax.getOperand(0), op.getDim()});
}

/// How many elements `user` takes from the start of the last axis of `value`, if it is such a
/// slice.
static std::optional<int64_t> findPrefixLength(Operation *user, Value value) {
  auto slice = dyn_cast<SliceOp>(user);
  if (!slice || slice.getInput() != value || findUniform(slice.getBegin()) != 0)
    return std::nullopt;
  std::optional<Ints> sizes = findInts(slice.getSize());
  if (!sizes || std::ssize(*sizes) != rankOf(value) || sizes->back() <= 0)
    return std::nullopt;
  bool takesAllRows =
      llvm::equal(ArrayRef(*sizes).drop_back(), shapeOf(value).drop_back(),
                  [](int64_t size, int64_t whole) { return size == -1 || size == whole; });
  return takesAllRows ? std::optional(sizes->back()) : std::nullopt;
}

/// Sorting everything to take the first few. The slices then change nothing, and go.
static Outcome shortenTopK(TopkV2Op op, Emitter &e) {
  std::optional<int64_t> count = findInt(op.getOperand(1));
  if (!count || !llvm::all_of(op->getResults(),
                              [](Value result) { return isRanked(result) && rankOf(result) > 0; }))
    return {};
  int64_t needed = 0;
  for (Value result : op->getResults())
    for (Operation *user : result.getUsers())
      needed = std::max(needed, findPrefixLength(user, result).value_or(*count));
  if (needed >= *count)
    return {};
  Shape shape(shapeOf(op.getResult()));
  shape.back() = needed;
  return e.makeAll(
      op.getSpec(), {withShape(op->getResult(0), shape), withShape(op->getResult(1), shape)},
      {op.getOperand(0), pseudoConstant(Tensor::scalar(static_cast<int32_t>(needed)), e)});
}

/// `column == [0, 1, ...]`. EQUAL is slow where it broadcasts.
static Outcome equalToOneHot(EqualOp op, Emitter &e) {
  Value column = op.getOperand(0), classes = op.getOperand(1);
  if (!getElementTypeOrSelf(column).isSignlessInteger(32) || rankOf(column) < 2 ||
      shapeOf(column).back() != 1 || rankOf(classes) != 1)
    return {};
  std::optional<Ints> numbers = findInts(classes);
  if (!numbers || numbers->size() < 2 || *numbers != axesBetween(0, std::ssize(*numbers)))
    return {};
  Value indices = reshaped(column, shapeOf(column).drop_back(), e);
  if (!indices)
    return {};
  return e.become<OneHotOp>({indices, e.integer(std::ssize(*numbers)), e.number(1, DType::Bool),
                             e.number(0, DType::Bool)},
                            {{"axis", int64_t{-1}}});
}

static Outcome castOneHot(CastOp op, Emitter &e) {
  auto oneHot = findSoleProducer<OneHotOp>(op.getOperand(0));
  std::optional<DType> dtype = oneHot ? toDType(op.getResult().getType()) : std::nullopt;
  if (!dtype || !kernels::isCastable(*dtype))
    return {};
  SmallVector<Value> operands(oneHot->getOperands());
  for (Value &operand : llvm::drop_begin(operands, 2)) {
    // Casts of floats that are out of range differ between kernels.
    std::optional<Tensor> constant =
        getElementTypeOrSelf(operand).isInteger() ? findConstant(operand) : std::nullopt;
    if (!constant || !kernels::isCastable(constant->dtype()))
      return {};
    operand = e.constant(kernels::cast(*constant, *dtype));
  }
  Value result = e.makeAll(oneHot.getSpec(), op->getResultTypes(), operands, {}, oneHot).front();
  return isRunnable(result) ? result : Outcome();
}

void addSearchRules(Rules &rules) {
  rules.add(skipSoftmax);
  rules.add(shortenTopK);
  rules.add(equalToOneHot);
  rules.add(castOneHot);
}

} // namespace skerry::optimize
