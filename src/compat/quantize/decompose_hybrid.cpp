// Makes an op that mixes float and quantized values compute in float, by dequantizing its operands
// and quantizing its results.
#include "compat/quantize/passes.h"
#include "dialects/tfl/quantize_pairs.h"

namespace skerry::compat {

#define GEN_PASS_DEF_DECOMPOSEHYBRID
#include "compat/quantize/passes.h.inc"

namespace {

using namespace tfl;

void decompose(Operation *op) {
  if (!isTflOp(op) || isa<QuantizeOp, DequantizeOp, NumericVerifyOp>(op) ||
      op->getNumRegions() > 0 || op->getNumResults() == 0 ||
      llvm::none_of(op->getOperands(), isFloat32))
    return;
  OpBuilder builder(op);
  for (OpOperand &operand : op->getOpOperands())
    if (quantizedTypeOf(operand.get()))
      operand.set(createDequantize(builder, operand.get()));
  builder.setInsertionPointAfter(op);
  for (Value result : op->getResults())
    if (QuantizedType type = quantizedTypeOf(result)) {
      result.setType(cast<TensorType>(result.getType()).clone(builder.getF32Type()));
      Value quantized = createQuantize(builder, result, type);
      result.replaceAllUsesExcept(quantized, quantized.getDefiningOp());
    }
}

struct DecomposeHybrid : impl::DecomposeHybridBase<DecomposeHybrid> {
  using Base::Base;

  void runOnOperation() override { getOperation().walk(decompose); }
};

} // namespace

} // namespace skerry::compat
