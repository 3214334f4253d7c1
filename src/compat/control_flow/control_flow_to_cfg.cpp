// Lowers `tf.If` and `tf.While` to basic blocks, with branches of the `cf` dialect.
#include "compat/control_flow/passes.h"
#include "dialects/tf/ops.h"
#include "prepare/control_flow/conversion.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace skerry::compat {

#define GEN_PASS_DEF_CONTROLFLOWTOCFG
#include "compat/control_flow/passes.h.inc"

namespace {

/// Replaces one op by blocks, between the ops before it and those after it.
class Brancher {
public:
  Brancher(Operation *op, SymbolTableCollection &symbols)
      : op(op), symbols(symbols), location(op->getLoc()), builder(op) {}

  void lower(tf::IfOp choice) {
    Value predicate = test(choice.getCond());
    Block *head = op->getBlock(), *tail = splitOff(op->getResultTypes());
    SmallVector<Block *, 2> branches;
    for (SymbolRefAttr name : {choice.getThenBranch(), choice.getElseBranch()}) {
      branches.push_back(builder.createBlock(tail));
      jump(tail, call(lookup(name), choice.getInput()));
    }
    builder.setInsertionPointToEnd(head);
    cf::CondBranchOp::create(builder, location, predicate, branches[0], branches[1]);
    finish(tail);
  }

  void lower(tf::WhileOp loop) {
    FuncOp condition = lookup(loop.getCond()), body = lookup(loop.getBody());
    Block *head = op->getBlock(), *tail = splitOff(body.getArgumentTypes());
    Block *check = createBlock(tail, condition.getArgumentTypes()),
          *step = createBlock(tail, body.getArgumentTypes());
    builder.setInsertionPointToEnd(head);
    jump(check, op->getOperands());
    builder.setInsertionPointToEnd(check);
    Value predicate = test(call(condition, check->getArguments()).front());
    SmallVector<Value> carried =
        castTo(builder, location, check->getArguments(), body.getArgumentTypes());
    cf::CondBranchOp::create(builder, location, predicate, step, carried, tail, carried);
    builder.setInsertionPointToEnd(step);
    jump(check, call(body, step->getArguments()));
    finish(tail);
  }

private:
  FuncOp lookup(SymbolRefAttr name) { return symbols.lookupNearestSymbolFrom<FuncOp>(op, name); }

  Block *splitOff(TypeRange arguments) {
    Block *tail = op->getBlock()->splitBlock(op);
    tail->addArguments(arguments, SmallVector<Location>(arguments.size(), location));
    return tail;
  }

  Block *createBlock(Block *before, TypeRange arguments) {
    return builder.createBlock(before, arguments,
                               SmallVector<Location>(arguments.size(), location));
  }

  Value test(Value condition) {
    return tensor::ExtractOp::create(
        builder, location, prepare::createToBool(builder, location, condition), ValueRange());
  }

  ValueRange call(FuncOp callee, ValueRange arguments) {
    return func::CallOp::create(builder, location, callee,
                                castTo(builder, location, arguments, callee.getArgumentTypes()))
        .getResults();
  }

  void jump(Block *target, ValueRange values) {
    cf::BranchOp::create(builder, location, target,
                         castTo(builder, location, values, target->getArgumentTypes()));
  }

  void finish(Block *tail) {
    builder.setInsertionPoint(op);
    op->replaceAllUsesWith(castTo(builder, location, tail->getArguments(), op->getResultTypes()));
    op->erase();
  }

  Operation *op;
  SymbolTableCollection &symbols;
  Location location;
  OpBuilder builder;
};

struct ControlFlowToCfg : impl::ControlFlowToCfgBase<ControlFlowToCfg> {
  using Base::Base;

  void runOnOperation() override {
    SymbolTableCollection symbols;
    for (FuncOp function : getOperation().getOps<FuncOp>()) {
      // From the end, so that each split moves only the ops up to the next one.
      auto ops = llvm::to_vector(llvm::make_pointer_range(function.getOps()));
      for (Operation *op : llvm::reverse(ops)) {
        if (auto choice = dyn_cast<tf::IfOp>(op))
          Brancher(op, symbols).lower(choice);
        else if (auto loop = dyn_cast<tf::WhileOp>(op))
          Brancher(op, symbols).lower(loop);
      }
    }
  }
};

} // namespace

} // namespace skerry::compat
