// Wraps each unregistered `tf` op, and each op that the pass's options name, in a `tfl.custom_tf`.
#include "compat/tflite/passes.h"
#include "dialects/tf/ops.h"
#include "dialects/tfl/ops.h"

namespace skerry::compat {

#define GEN_PASS_DEF_RAISECUSTOMOPS
#include "compat/tflite/passes.h.inc"

namespace {

void wrap(Operation *op) {
  OpBuilder builder(op);
  OperationState state(op->getLoc(), tfl::CustomTfOp::spec().nameIn(op->getContext()),
                       op->getOperands(), op->getResultTypes(), op->getAttrDictionary().getValue());
  Block &body = state.addRegion()->emplaceBlock();
  op->replaceAllUsesWith(builder.create(state));
  op->moveBefore(&body, body.end());
  for (OpOperand &operand : op->getOpOperands())
    operand.set(body.addArgument(operand.get().getType(), op->getLoc()));
  builder.setInsertionPointToEnd(&body);
  tf::create<tfl::YieldOp>(builder, op->getLoc(), {}, op->getResults());
}

struct RaiseCustomOps : impl::RaiseCustomOpsBase<RaiseCustomOps> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<Operation *> ops;
    getOperation().walk([&](Operation *op) {
      bool isCustom = (tf::isTfOp(op) && !op->isRegistered()) ||
                      llvm::is_contained(targets, op->getName().getStringRef());
      if (isCustom && op->getNumRegions() == 0 && !op->hasTrait<OpTrait::IsTerminator>() &&
          !isa<tfl::CustomTfOp>(op->getParentOp()))
        ops.push_back(op);
    });
    llvm::for_each(ops, wrap);
  }
};

} // namespace

} // namespace skerry::compat
