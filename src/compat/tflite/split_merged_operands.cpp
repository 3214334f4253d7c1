// Gives each state operand of a recurrent op its own constant, since the kernel writes to it.
#include "compat/tflite/passes.h"
#include "dialects/tfl/builtin.h"

#include "mlir/IR/IRMapping.h"

namespace skerry::compat {

#define GEN_PASS_DEF_SPLITMERGEDOPERANDS
#include "compat/tflite/passes.h.inc"

namespace {

/// A copy of the constant `value`, which may be stored in a narrower type; null for other values.
Value copyConstant(Value value, OpBuilder &builder) {
  Operation *op = value.getDefiningOp();
  if (isConstant(value))
    return builder.clone(*op)->getResult(0);
  if (!isa_and_present<tfl::DequantizeOp>(op) || !isConstant(op->getOperand(0)))
    return nullptr;
  IRMapping copies;
  builder.clone(*op->getOperand(0).getDefiningOp(), copies);
  return builder.clone(*op, copies)->getResult(0);
}

struct SplitMergedOperands : impl::SplitMergedOperandsBase<SplitMergedOperands> {
  using Base::Base;

  void runOnOperation() override {
    DenseSet<Value> taken;
    getOperation().walk([&](Operation *op) {
      const tfl::Builtin *builtin = tfl::Builtin::of(op);
      if (!builtin)
        return;
      OpBuilder builder(op);
      for (OpOperand &use : op->getOpOperands()) {
        if (!builtin->isState(use) || taken.insert(use.get()).second)
          continue;
        Value copy = copyConstant(use.get(), builder);
        if (!copy) {
          op->emitError("a computed tensor is the state of two recurrent ops, or of one "
                        "twice\nGive each state a tensor of its own.");
          return signalPassFailure();
        }
        use.set(copy);
      }
    });
  }
};

} // namespace

} // namespace skerry::compat
