// Chains the ops that have side effects with `tfl.control_node`s, so that they keep their order.
#include "compat/tflite/passes.h"
#include "dialects/tfl/control_node.h"

#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace skerry::compat {

#define GEN_PASS_DEF_PINOPSWITHSIDEEFFECTS
#include "compat/tflite/passes.h.inc"

namespace {

bool isResource(Type type) { return toDType(type) == DType::Resource; }

/// Control flow counts whatever it holds, since its regions become subgraphs that may gain state.
bool needsPin(Operation *op) {
  if (op->hasTrait<OpTrait::IsTerminator>())
    return false;
  return isa<tfl::IfOp, tfl::WhileOp, tf::IfOp, tf::WhileOp>(op) || !isMemoryEffectFree(op) ||
         llvm::any_of(op->getOperandTypes(), isResource) ||
         llvm::any_of(op->getResultTypes(), isResource);
}

struct PinOpsWithSideEffects : impl::PinOpsWithSideEffectsBase<PinOpsWithSideEffects> {
  using Base::Base;

  void runOnOperation() override {
    for (Block &block : getOperation()) {
      SmallVector<Value, 1> controls;
      for (Operation &op : llvm::make_early_inc_range(block))
        if (isa<tfl::ControlNodeOp>(op))
          controls = {op.getResults().back()};
        else if (needsPin(&op))
          controls = {tfl::wrapInControlNode(&op, controls)->getResults().back()};
    }
  }
};

} // namespace

} // namespace skerry::compat
