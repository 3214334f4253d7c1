#include "dialects/tf/control_flow.h"
#include "kernels/cast.h"
#include "passes/lower/outliner.h"
#include "passes/lower/passes.h"
#include "passes/rewrite/emitter.h"
#include "passes/rewrite/match.h"
#include "passes/rewrite/outline.h"

namespace skerry::lower {

#define GEN_PASS_DEF_OUTLINECONTROLFLOW
#include "passes/lower/passes.h.inc"

namespace {

/// The runtime lets a subgraph's output share memory with its input or with another output, and
/// then copies them one by one. That goes wrong where they change places, so each gets a tensor of
/// its own.
void copyAliases(Operation *yield, bool isLoopBody) {
  OpBuilder builder(yield);
  DenseSet<Value> seen;
  for (OpOperand &output : yield->getOpOperands()) {
    Value value = output.get();
    auto argument = dyn_cast<BlockArgument>(value);
    if (argument            ? isLoopBody && argument.getArgNumber() == output.getOperandNumber()
        : isConstant(value) ? !isLoopBody
                            : seen.insert(value).second)
      continue;
    Type sizes =
        RankedTensorType::get(isRanked(value) ? rankOf(value) : kOpenDim, builder.getI32Type());
    std::optional<Ints> target =
        isRanked(value) ? findConstantTarget(shapeOf(value)) : std::nullopt;
    Value shape =
        target ? tfl::createConstant(builder, yield->getLoc(),
                                     kernels::cast(Tensor::vector<int64_t>(*target), DType::I32))
               : tf::create<tfl::ShapeOp>(builder, yield->getLoc(), sizes, value).getResult();
    output.set(tf::create<tfl::ReshapeOp>(builder, yield->getLoc(), value.getType(), {value, shape})
                   .getResult());
  }
}

/// The runtime computes what follows from shapes and constants while it prepares a subgraph. IF
/// swaps the memory of its branch's outputs after that, which would lose them. So they go through
/// SQUEEZE, which always waits for the run.
void delayEarlyOutputs(Operation *yield) {
  DenseSet<Value> early;
  for (Operation &op : *yield->getBlock())
    if (isa<tfl::ShapeOp>(op) ||
        llvm::all_of(op.getOperands(), [&](Value operand) { return early.contains(operand); }))
      early.insert_range(op.getResults());
  for (OpOperand &output : yield->getOpOperands()) {
    Value value = output.get();
    if (!early.contains(value) || isConstant(value) || dtypeOf(value) == DType::Resource)
      continue;
    std::optional<Shape> wider = findShape(value);
    if (wider)
      wider->insert(wider->begin(), 1);
    OpBuilder builder(yield);
    Value axis = tfl::createConstant(builder, yield->getLoc(), Tensor::scalar<int32_t>(0));
    Value expanded = tf::create<tfl::ExpandDimsOp>(
                         builder, yield->getLoc(),
                         makeTensorType(wider, getElementTypeOrSelf(value)), {value, axis})
                         .getResult();
    Value copy = tf::create<tfl::SqueezeOp>(builder, yield->getLoc(), value.getType(), expanded,
                                            {{"squeeze_dims", builder.getI64ArrayAttr(0)}})
                     .getResult();
    output.set(copy);
  }
}

void outlineBranches(Operation *op, Outliner &outliner) {
  sinkConstants(op);
  SmallVector<Value> operands = findCaptures(op->getRegions());
  auto [thenBranch, elseBranch] = outliner.outlineRegions(op, operands, "then", "else");
  for (FuncOp branch : {thenBranch, elseBranch}) {
    copyAliases(branch.front().getTerminator(), /*isLoopBody=*/false);
    delayEarlyOutputs(branch.front().getTerminator());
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
        outliner.outlineLoop(op, [](Operation *yield) { copyAliases(yield, /*isLoopBody=*/true); });
      else
        outlineBranches(op, outliner);
    }
  }
};

} // namespace

} // namespace skerry::lower
