// Lowers `tf.IfRegion` and `tf.WhileRegion` to the `scf` dialect.
#include "compat/control_flow/passes.h"
#include "dialects/tf/control_flow.h"
#include "prepare/control_flow/conversion.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/FoldUtils.h"

namespace skerry::compat {

#define GEN_PASS_DEF_CONTROLFLOWTOSCF
#include "compat/control_flow/passes.h.inc"

namespace {

using namespace tf;

Value extractPredicate(OpBuilder &builder, Location location, Value condition) {
  return tensor::ExtractOp::create(
      builder, location, prepare::toScalarBool(builder, location, condition), ValueRange());
}

/// `scf` wants the types that a region yields to be exactly those that it is expected to.
void moveRegion(Region &from, Region &to, TypeRange expected) {
  to.takeBody(from);
  Operation *yield = yieldOf(to);
  OpBuilder builder(yield);
  scf::YieldOp::create(builder, yield->getLoc(),
                       castTo(builder, yield->getLoc(), yield->getOperands(), expected));
  yield->erase();
}

void convertIf(Operation *op) {
  OpBuilder builder(op);
  auto choice = scf::IfOp::create(builder, op->getLoc(), op->getResultTypes(),
                                  extractPredicate(builder, op->getLoc(), op->getOperand(0)));
  for (auto [from, to] : llvm::zip(op->getRegions(), choice->getRegions()))
    moveRegion(from, to, op->getResultTypes());
  op->replaceAllUsesWith(choice);
  op->erase();
}

void convertLoop(Operation *op) {
  OpBuilder builder(op);
  Location location = op->getLoc();
  SmallVector<Type> tested(conditionOf(op).getArgumentTypes()),
      carried(bodyOf(op).getArgumentTypes());
  auto loop = scf::WhileOp::create(builder, location, carried,
                                   castTo(builder, location, op->getOperands(), tested));
  op->replaceAllUsesWith(castTo(builder, location, loop.getResults(), op->getResultTypes()));
  moveRegion(bodyOf(op), loop.getAfter(), tested);
  loop.getBefore().takeBody(conditionOf(op));
  Operation *yield = yieldOf(loop.getBefore());
  builder.setInsertionPoint(yield);
  Value predicate = extractPredicate(builder, location, yield->getOperand(0));
  scf::ConditionOp::create(builder, location, predicate,
                           castTo(builder, location, loop.getBeforeArguments(), carried));
  yield->erase();
  op->erase();
}

struct ControlFlowToScf : impl::ControlFlowToScfBase<ControlFlowToScf> {
  using Base::Base;

  void runOnOperation() override {
    OperationFolder constants(&getContext());
    getOperation().walk([&](Operation *op) {
      if (isa<IfRegionOp>(op))
        convertIf(op);
      else if (isLoop(op))
        convertLoop(op);
      else if (op->hasTrait<OpTrait::ConstantLike>())
        constants.insertKnownConstant(op); // which moves it out of the regions
    });
  }
};

} // namespace

} // namespace skerry::compat
