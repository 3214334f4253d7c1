// Moves loops and branches into subgraphs, in the forms that the runtime's IF and WHILE get right.
#include "backends/tflite/legalize/guard_loops.h"
#include "backends/tflite/legalize/outliner.h"
#include "backends/tflite/legalize/passes.h"
#include "dialects/tf/control_flow.h"
#include "kernels/cast.h"
#include "rewrite/emitter.h"
#include "rewrite/match.h"
#include "rewrite/outline.h"
#include "targets/target.h"

namespace skerry::legalize {

#define GEN_PASS_DEF_OUTLINECONTROLFLOW
#include "backends/tflite/legalize/passes.h.inc"

namespace {

Value createShape(OpBuilder &builder, Location location, Value value, unsigned bits) {
  Type sizes = RankedTensorType::get(isRanked(value) ? rankOf(value) : kDynamicDim,
                                     builder.getIntegerType(bits));
  return tf::create<tfl::ShapeOp>(builder, location, sizes, value).getResult();
}

/// The runtime sizes the tensors of both branches, and of a loop's body, before it knows which will
/// run, and fails if one cannot take the shapes at hand. It stops at the first op whose shape is
/// known only at run time, though, so this puts a RESHAPE to a computed shape in front.
void delaySizing(Block &subgraph) {
  auto isRead = [&](OpOperand &use) { return use.getOwner() != subgraph.getTerminator(); };
  SmallVector<Value> tensors(llvm::make_filter_range(subgraph.getArguments(), [&](Value argument) {
    return dtypeOf(argument) != DType::Resource && llvm::any_of(argument.getUses(), isRead);
  }));
  if (tensors.empty())
    return;
  // It is copied, so the smallest is best.
  Value delayed = *llvm::min_element(tensors, [](Value left, Value right) {
    auto count = [](Value value) {
      return hasStaticShape(value) ? elementCount(shapeOf(value)) : INT64_MAX;
    };
    return count(left) < count(right);
  });
  OpBuilder builder = OpBuilder::atBlockBegin(&subgraph);
  Location location = subgraph.getParentOp()->getLoc();
  // The runtime reads a SHAPE early, but not a CAST of it.
  Value wide = createShape(builder, location, delayed, 64);
  Value shape = tf::create<tfl::CastOp>(builder, location,
                                        makeTensorType(findShape(wide), builder.getI32Type()), wide)
                    .getResult();
  Value copy = tf::create<tfl::ReshapeOp>(builder, location, delayed.getType(), {delayed, shape})
                   .getResult();
  delayed.replaceUsesWithIf(copy, [&](OpOperand &use) {
    return isRead(use) && use.getOwner() != copy.getDefiningOp() &&
           use.getOwner() != wide.getDefiningOp();
  });
}

/// Whether an op of `branch` reads an argument whose shape it may be unable to take.
bool readsDynamicShapes(Block &branch) {
  return llvm::any_of(branch.getArguments(), [&](Value argument) {
    return !hasStaticShape(argument) && dtypeOf(argument) != DType::Resource &&
           llvm::any_of(argument.getUsers(),
                        [&](Operation *user) { return user != branch.getTerminator(); });
  });
}

/// `seen` collects the results of ops that the earlier outputs give.
bool needsOwnTensor(OpOperand &output, bool isLoopBody, DenseSet<Value> &seen) {
  if (auto argument = dyn_cast<BlockArgument>(output.get()))
    return !isLoopBody || argument.getArgNumber() != output.getOperandNumber();
  if (isConstant(output.get()))
    return isLoopBody;
  return !seen.insert(output.get()).second;
}

/// The runtime lets a subgraph's output share memory with its input or with another output, and
/// then copies them one by one. That goes wrong where they change places, so each gets a tensor of
/// its own.
void copyAliases(Operation *yield, bool isLoopBody) {
  OpBuilder builder(yield);
  DenseSet<Value> seen;
  for (OpOperand &output : yield->getOpOperands()) {
    if (!needsOwnTensor(output, isLoopBody, seen))
      continue;
    Value value = output.get();
    std::optional<Ints> target =
        isRanked(value) ? findConstantTarget(shapeOf(value)) : std::nullopt;
    Value shape =
        target ? tfl::createConstant(builder, yield->getLoc(),
                                     kernels::cast(Tensor::vector<int64_t>(*target), DType::I32))
               : createShape(builder, yield->getLoc(), value, 32);
    output.set(tf::create<tfl::ReshapeOp>(builder, yield->getLoc(), value.getType(), {value, shape})
                   .getResult());
  }
}

/// The runtime computes what follows from shapes and constants while it prepares a subgraph. IF
/// swaps the memory of its branch's outputs after that, which would lose them.
void delayEarlyOutputs(Operation *yield) {
  DenseSet<Value> early;
  for (Operation &op : *yield->getBlock())
    if (isa<tfl::ShapeOp>(op) ||
        llvm::all_of(op.getOperands(), [&](Value operand) { return early.contains(operand); }))
      early.insert_range(op.getResults());
  for (OpOperand &output : yield->getOpOperands()) {
    Value value = output.get();
    if (early.contains(value) && !isConstant(value) && dtypeOf(value) != DType::Resource)
      copyAtRunTime(output);
  }
}

void outlineBranches(Operation *op, Outliner &outliner) {
  sinkConstants(op);
  SmallVector<Value> operands = findCaptures(op->getRegions());
  auto [thenBranch, elseBranch] = outliner.outlineRegions(op, operands, "then", "else");
  for (FuncOp branch : {thenBranch, elseBranch}) {
    if (hasFault(op, Fault::SubgraphIsSizedEarly) && readsDynamicShapes(branch.front()))
      delaySizing(branch.front());
    if (hasFault(op, Fault::SubgraphOutputsShareMemory)) {
      copyAliases(branch.front().getTerminator(), /*isLoopBody=*/false);
      delayEarlyOutputs(branch.front().getTerminator());
    }
  }
  operands.insert(operands.begin(), op->getOperand(0));
  OpBuilder builder(op);
  op->replaceAllUsesWith(tf::create<tf::IfOp>(builder, op->getLoc(), op->getResultTypes(), operands,
                                              {{"is_stateless", op->getAttr("is_stateless")},
                                               {"then_branch", SymbolRefAttr::get(thenBranch)},
                                               {"else_branch", SymbolRefAttr::get(elseBranch)}})
                             ->getResults());
  op->erase();
}

void outlineLoop(Operation *loop, Outliner &outliner) {
  bool resizesValues = loop->hasAttr(kResizesValues);
  bool sharesMemory = hasFault(loop, Fault::SubgraphOutputsShareMemory);
  outliner.outlineLoop(loop, [&](Operation *yield) {
    if (sharesMemory)
      copyAliases(yield, /*isLoopBody=*/true);
    if (resizesValues)
      delaySizing(*yield->getBlock());
  });
}

struct OutlineControlFlow : impl::OutlineControlFlowBase<OutlineControlFlow> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<Operation *> ops; // the inner ones first
    getOperation().walk([&](Operation *op) {
      if (isa<tf::IfRegionOp, tf::WhileRegionOp>(op))
        ops.push_back(op);
    });
    Outliner outliner;
    for (Operation *op : ops) {
      if (tf::isLoop(op))
        outlineLoop(op, outliner);
      else
        outlineBranches(op, outliner);
    }
  }
};

} // namespace

} // namespace skerry::legalize
