// Picks elements while they are narrow, and casts or dequantizes them afterwards.
#include "backends/tflite/optimize/optimizations.h"

namespace skerry::optimize {

using namespace tfl;

static size_t elementSizeOf(Value value) {
  std::optional<DType> dtype = toDType(value.getType());
  return dtype ? sizeOf(*dtype) : 0;
}

static Outcome moveBeforeWidening(TableOp op, Emitter &e) {
  Value wide = op.getOperand(0);
  auto widening = findSoleProducer<TableOp>(wide);
  if (!OpList<CastOp, DequantizeOp>::contains(widening))
    return {};
  Value narrow = widening.getOperand(0);
  if (isQuantizedPerAxis(narrow) || elementSizeOf(narrow) == 0 ||
      elementSizeOf(narrow) >= elementSizeOf(wide))
    return {};
  // The runtime widens a constant only once, so that is worth giving up only to widen less.
  Operation *source = narrow.getDefiningOp();
  bool shrinks = hasStaticShape(wide) && hasStaticShape(op.getResult()) &&
                 elementCount(shapeOf(op.getResult())) < elementCount(shapeOf(wide));
  if (source && source->getNumOperands() == 0 && !shrinks)
    return {};
  SmallVector<Value> operands(op->getOperands());
  operands.front() = narrow;
  Value moved =
      e.makeAll(op.getSpec(), withShape(narrow, shapeOf(op.getResult())), operands, {}, op).front();
  if (!isRunnable(moved))
    return {};
  return e.makeAll(widening.getSpec(), op->getResultTypes(), moved, {}, widening);
}

void addWideningRules(Rules &rules) { rules.add<GatherOp, GatherNdOp>(moveBeforeWidening); }

} // namespace skerry::optimize
