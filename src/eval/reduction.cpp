#include "kernels/reduction.h"

#include "eval/kernels.h"

namespace skerry::eval {

using namespace tf;
using kernels::Reduction;

static Kernels::Function reducing(Reduction function) {
  return [=](TableOp op, const Call &call) {
    const Tensor &input = call.operands[0];
    Ints axes = normalizeAxes(call.ints(op.getOperand(1)), input.rank()).value_or(Ints());
    std::optional<Tensor> reduced = kernels::reduce(function, input, axes);
    return reduced ? reduced->reshaped(call.shape()) : Computed();
  };
}

void addReductionKernels(Kernels &table) {
  table.add<SumOp>(reducing(Reduction::Sum));
  table.add<MeanOp>(reducing(Reduction::Mean));
  table.add<ProdOp>(reducing(Reduction::Product));
  table.add<MaxOp, AnyOp>(reducing(Reduction::Maximum));
  table.add<MinOp, AllOp>(reducing(Reduction::Minimum));
}

} // namespace skerry::eval
