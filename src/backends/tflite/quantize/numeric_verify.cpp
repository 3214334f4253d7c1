#include "backends/tflite/quantize/numeric_verify.h"

#include "dialects/tfl/quantize_pairs.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace skerry::quantize {

using namespace tfl;

FloatTwins::FloatTwins(ArrayRef<Operation *> ops, bool isChained) {
  IRMapping floats;
  for (Operation *op : ops) {
    if (isa<QuantizeOp, DequantizeOp>(op)) {
      if (Value twin = floats.lookupOrNull(op->getOperand(0)))
        floats.map(op->getResult(0), twin);
    } else if (op->getNumOperands() > 0 && llvm::any_of(op->getResults(), isFloat32) &&
               isMemoryEffectFree(op)) {
      OpBuilder builder(op);
      twins[op] = isChained ? builder.clone(*op, floats) : builder.clone(*op);
    }
  }
}

void FloatTwins::compare(Operation *op, float tolerance, bool logsFailures) {
  Operation *twin = twins.lookup(op);
  if (!twin)
    return;
  OpBuilder builder(op);
  for (auto [result, expected] : llvm::zip(op->getResults(), twin->getResults())) {
    if (!quantizedTypeOf(result))
      continue;
    builder.setInsertionPointAfter(op);
    builder.create(
        OperationState(op->getLoc(), NumericVerifyOp::spec().nameIn(op->getContext()),
                       {result, expected}, expected.getType(),
                       {builder.getNamedAttr("tolerance", builder.getF32FloatAttr(tolerance)),
                        builder.getNamedAttr("log_if_failed", builder.getBoolAttr(logsFailures))}));
  }
}

void FloatTwins::eraseUnused() {
  for (auto [op, twin] : llvm::reverse(twins))
    if (twin->use_empty())
      twin->erase();
}

} // namespace skerry::quantize
