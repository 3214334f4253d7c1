#include "eval/kernels.h"
#include "kernels/cast.h"
#include "kernels/elementwise.h"
#include "kernels/slicing.h"
#include "kernels/weights.h"

namespace skerry::eval {

using namespace tf;

static Computed reshape(TableOp, const Call &call) {
  return call.operands[0].reshaped(call.shape());
}

static Computed transpose(TransposeOp op, const Call &call) {
  const Tensor &input = call[op.getX()];
  return kernels::transpose(input, fromFront(call.ints(op.getPerm()), input.rank()));
}

static Computed broadcastTo(BroadcastToOp op, const Call &call) {
  return kernels::broadcastTo(call[op.getInput()], call.shape());
}

static Computed fill(FillOp op, const Call &call) {
  return Tensor::filled(call.shape(), call[op.getValue()]);
}

static Computed range(RangeOp op, const Call &call) {
  return kernels::range(call[op.getStart()], call[op.getDelta()], call.shape().front());
}

static Computed toBool(ToBoolOp op, const Call &call) {
  const Tensor &input = call[op.getInput()];
  if (input.rank() > 0)
    return Tensor::scalar(input.count() > 0);
  return kernels::isCastable(input.dtype()) ? kernels::cast(input, DType::Bool) : Computed();
}

void addShapeKernels(Kernels &table) {
  table.add(toBool);
  table.add<ReshapeOp, ExpandDimsOp, SqueezeOp>(reshape);
  table.add(transpose);
  table.add(broadcastTo);
  table.add(fill);
  table.add(range);
}

} // namespace skerry::eval
