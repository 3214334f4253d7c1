// Some kernels crash, refuse to run or give a wrong shape when an operand is empty. The result is
// then all zeros, or empty too, so a conditional can give it without them.
#include "dialects/tf/control_flow.h"
#include "passes/lite/sizes/guards.h"

namespace skerry::lite {
namespace {

using namespace tfl;

using ImageOps = OpList<Conv2DOp, DepthwiseConv2DOp, AveragePool2DOp, MaxPool2DOp, SpaceToDepthOp,
                        DepthToSpaceOp>;

bool hasOnlyDynamicBatch(Value value) {
  return isRanked(value) && rankOf(value) > 0 && isStatic(shapeOf(value).drop_front());
}

/// These are given the shape of their result, last, and crash in TFLite 2.19 if that is empty.
using ShapedOps = OpList<BroadcastToOp, ScatterNdOp>;

/// The operand of `op` that may be empty in a way that its kernel cannot take, or null. For one of
/// `ShapedOps` it is the result.
Value findFragileOperand(Operation *op, const EmptyTensors &empties) {
  if (ShapedOps::contains(op))
    return empties.mayBeEmpty(op->getResult(0)) ? op->getResult(0) : Value();
  if (!ImageOps::contains(op) &&
      !isa<BatchMatmulOp, SoftmaxOp, LogSoftmaxOp, ReverseV2Op, Atan2Op>(op))
    return nullptr;
  Value operand = op->getOperand(isa<BatchMatmulOp>(op) ? 1 : 0);
  if (!isRanked(operand) || !isRanked(op->getResult(0)))
    return nullptr;
  int64_t rank = rankOf(operand);
  Ints axes = axesBetween(0, rank);
  if (isa<BatchMatmulOp>(op))
    axes = axesBetween(rank - 2, rank);
  else if (isa<SoftmaxOp, LogSoftmaxOp>(op))
    axes = axesBetween(std::max<int64_t>(rank - 1, 0), rank);
  else if (std::optional<int64_t> reversed =
               isa<ReverseV2Op>(op) ? findInt(op->getOperand(1)) : std::nullopt)
    axes = axesBetween(fromFront(*reversed, rank) + 1, rank);
  else if (ImageOps::contains(op) && !hasOnlyDynamicBatch(op->getResult(0)))
    return nullptr;
  return empties.mayBeEmpty(operand, axes) ? operand : nullptr;
}

/// `first`, and the ops after it that can share its conditional because they keep its batch.
SmallVector<Operation *> findChain(Operation *first) {
  SmallVector<Operation *> chain = {first};
  while (ImageOps::contains(first) && chain.back()->getResult(0).hasOneUse()) {
    Value image = chain.back()->getResult(0);
    auto next = dyn_cast<TableOp>(*image.user_begin());
    if (!next || next->getBlock() != first->getBlock() ||
        !(ImageOps::contains(next) || next.getSpec().has(OpSpec::Elementwise)) ||
        next.getOperand(0) != image || !hasRank(next.getResult(), 4) ||
        shapeOf(next.getResult()).front() != kOpenDim || !hasOnlyDynamicBatch(next.getResult()) ||
        !llvm::all_of(next->getOperands().drop_front(), isConstant))
      break;
    chain.push_back(next);
  }
  return chain;
}

Term shapeOfProduct(BatchMatmulOp op, Emitter &e) {
  auto batchOf = [&](Value matrices) {
    return e.vector(ArrayRef<Value>(e.sizes(matrices)).drop_back(2));
  };
  Term rows = e.size(op.getX(), rankOf(op.getX()) - (op.getAdjX() ? 1 : 2));
  Term columns = e.size(op.getY(), rankOf(op.getY()) - (op.getAdjY() ? 2 : 1));
  Term batch = e.make<tf::BroadcastArgsOp>({batchOf(op.getX()), batchOf(op.getY())});
  return e.concat({batch, e.vector({rows, columns})}, 0);
}

/// The shape of `result`, which the chain that starts with `first` gives, without running that.
Term shapeOfResult(Operation *first, Value result, Emitter &e) {
  if (auto product = dyn_cast<BatchMatmulOp>(first))
    return shapeOfProduct(product, e);
  if (ShapedOps::contains(first))
    return e.cast(first->getOperands().back(), DType::I32);
  if (!ImageOps::contains(first))
    return e.shape(first->getOperand(0));
  SmallVector<Value> sizes = e.sizes(result, 1);
  sizes.insert(sizes.begin(), e.size(first->getOperand(0), 0));
  return e.vector(sizes);
}

/// Returns whether it could.
bool skipIfEmpty(ArrayRef<Operation *> chain, Value operand, EmptyTensors &empties) {
  Operation *last = chain.back();
  Value result = last->getResult(0);
  Emitter test(last), fallback(last);
  Term shape = operand == result ? shapeOfResult(last, result, test) : test.shape(operand);
  Term hasElements = apply<tf::GreaterOp>(test.make<tf::ProdOp>({shape, test.integer(0)}), 0.0);
  Term zeros = fallback.make<tf::FillOp>({shapeOfResult(chain.front(), result, fallback),
                                          fallback.constant(Tensor::zeros(dtypeOf(result), {}))});
  if (!test.getProblem().empty() || !fallback.getProblem().empty())
    return false;

  test.commit(hasElements);
  OpBuilder builder(last);
  Operation *choice = tf::createControlFlow(builder, last->getLoc(), tf::IfRegionOp::spec(),
                                            result.getType(), hasElements);
  result.replaceAllUsesWith(choice->getResult(0));
  empties.replace(result, choice->getResult(0));
  Block &run = choice->getRegion(0).front(), &skip = choice->getRegion(1).front();
  for (Operation *op : chain)
    op->moveBefore(&run, run.end());
  skip.getOperations().splice(skip.end(), fallback.getDraft().getOperations());
  for (auto [block, value] : {std::pair<Block *, Value>(&run, result), {&skip, zeros}}) {
    builder.setInsertionPointToEnd(block);
    tf::create<tf::YieldOp>(builder, last->getLoc(), {}, value);
  }
  return true;
}

} // namespace

bool skipEmptyOperands(FuncOp function, EmptyTensors &empties) {
  SmallVector<Operation *> fragile;
  function.walk([&](Operation *op) {
    if (findFragileOperand(op, empties))
      fragile.push_back(op);
  });
  DenseSet<Operation *> guarded;
  for (Operation *op : fragile) {
    if (guarded.contains(op))
      continue;
    SmallVector<Operation *> chain = findChain(op);
    if (skipIfEmpty(chain, findFragileOperand(op, empties), empties))
      guarded.insert_range(chain);
  }
  return !guarded.empty();
}

} // namespace skerry::lite
