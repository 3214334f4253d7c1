// Reference kernels for reductions, and for cumulative sums and products.
#include "kernels/reduction.h"

#include "kernels/slicing.h"
#include "reference/kernels.h"

namespace skerry::reference {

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

static Kernels::Function accumulating(Reduction function) {
  return [=](TableOp op, const Call &call) -> Computed {
    const Tensor &input = call.operands[0];
    int64_t axis = SKERRY_TRY(call.axis(op.getOperand(1), input.rank()));
    auto orient = [&](const Tensor &tensor) {
      return op.get<bool>("reverse") ? kernels::reverse(tensor, axis) : tensor;
    };
    return Computed(kernels::accumulate(function, orient(input), axis, op.get<bool>("exclusive")))
        .then(orient);
  };
}

void addReductionKernels(Kernels &table) {
  table.add<SumOp>(reducing(Reduction::Sum));
  table.add<MeanOp>(reducing(Reduction::Mean));
  table.add<ProdOp>(reducing(Reduction::Product));
  table.add<MaxOp, AnyOp>(reducing(Reduction::Maximum));
  table.add<MinOp, AllOp>(reducing(Reduction::Minimum));
  table.add<CumsumOp>(accumulating(Reduction::Sum));
  table.add<CumprodOp>(accumulating(Reduction::Product));
}

} // namespace skerry::reference
