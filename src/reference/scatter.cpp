// Reference kernels for scatters, slice updates and segment reductions.
#include "kernels/elementwise.h"
#include "kernels/reduction.h"
#include "kernels/slicing.h"
#include "reference/kernels.h"

#include <cfloat>

namespace skerry::reference {

using namespace tf;
using kernels::Reduction;

constexpr float kHighestFloat16 = 65504;

/// Without a `function`, the updates replace what is there.
static Computed scatter(std::optional<Reduction> function, const Tensor &target,
                        const Tensor &indices, const Tensor &updates) {
  int64_t depth = indices.shape().back();
  std::optional<Ints> rows = kernels::flattenIndices(indices, target.shape().take_front(depth));
  if (!rows)
    return indexOutOfRange();
  Computed matrix = function
                        ? kernels::reduceInto(*function, asMatrix(target, depth), *rows, updates)
                        : kernels::replaceRows(asMatrix(target, depth), *rows, updates);
  return std::move(matrix).then(
      [&](const Tensor &result) { return result.reshaped(target.shape()); });
}

static Kernels::Function scattering(std::optional<Reduction> function) {
  return [=](TableOp, const Call &call) {
    return scatter(function, call.operands[0], call.operands[1], call.operands[2]);
  };
}

static Computed scatterNd(ScatterNdOp op, const Call &call) {
  return scatter(call.dtype() == DType::Bool ? Reduction::Maximum : Reduction::Sum,
                 Tensor::zeros(call.dtype(), call.shape()), call[op.getIndices()],
                 call[op.getUpdates()]);
}

static Computed sparseToDense(SparseToDenseOp op, const Call &call) {
  Tensor indices = call[op.getSparseIndices()], values = call[op.getSparseValues()];
  indices = asMatrix(indices, std::min<int64_t>(indices.rank(), 1));
  int64_t count = indices.shape().front();
  if (indices.shape().back() != std::ssize(call.shape()) ||
      (values.rank() > 0 && values.count() != count))
    return fail("its indices do not fit its values and its shape");
  return scatter(std::nullopt, Tensor::filled(call.shape(), call[op.getDefaultValue()]), indices,
                 kernels::broadcastTo(values, count));
}

static Computed updateSlice(XlaDynamicUpdateSliceOp op, const Call &call) {
  const Tensor &input = call[op.getInput()], &update = call[op.getUpdate()];
  Ints corner = call.ints(op.getIndices());
  if (std::ssize(corner) != input.rank() ||
      !llvm::equal(update.shape(), input.shape(), std::less_equal()))
    return fail("the update does not fit into the operand");
  for (auto [start, size, own] : llvm::zip(corner, input.shape(), update.shape()))
    start = std::clamp<int64_t>(start, 0, size - own);
  return kernels::replaceBox(input, corner, update);
}

static Kernels::Function segmenting(Reduction function) {
  return [=](TableOp op, const Call &call) -> Computed {
    Ints ids = call.ints(op.getOperand(1));
    if (!kernels::isCastable(call.dtype()))
      return {};
    if (llvm::any_of(ids, [&](int64_t id) { return id >= call.shape().front(); }))
      return indexOutOfRange();
    // An empty segment holds the extreme finite number.
    Tensor start = kernels::identityOf(function, call.dtype());
    float highest = call.dtype() == DType::F16 ? kHighestFloat16 : FLT_MAX;
    if (call.dtype() == DType::F32 || call.dtype() == DType::F16)
      start = kernels::clamp(start, {-highest, highest}).value_or(start);
    else if (kFloats.contains(call.dtype()) && std::isinf(floatOf(start)))
      return {};
    return Computed(kernels::reduceInto(function, asMatrix(Tensor::filled(call.shape(), start), 1),
                                        ids, call.operands[0]))
        .then([&](const Tensor &result) { return result.reshaped(call.shape()); });
  };
}

static Computed segmentSum(SegmentSumOp op, const Call &call) {
  Ints ids = call.ints(op.getSegmentIds());
  if (!llvm::is_sorted(ids) || (!ids.empty() && (ids.front() < 0 || ids.back() > INT32_MAX)))
    return fail("its segment ids do not rise from 0");
  return call.as(UnsortedSegmentSumOp::spec(), {call.operands[0], call.operands[1],
                                                Tensor::scalar(ids.empty() ? 0 : ids.back() + 1)});
}

void addScatterKernels(Kernels &table) {
  table.add(scatterNd);
  table.add<TensorScatterUpdateOp>(scattering(std::nullopt));
  table.add<TensorScatterAddOp>(scattering(Reduction::Sum));
  table.add<TensorScatterMaxOp>(scattering(Reduction::Maximum));
  table.add<TensorScatterMinOp>(scattering(Reduction::Minimum));
  table.add(sparseToDense);
  table.add(updateSlice);
  table.add<UnsortedSegmentSumOp>(segmenting(Reduction::Sum));
  table.add<UnsortedSegmentProdOp>(segmenting(Reduction::Product));
  table.add<UnsortedSegmentMaxOp>(segmenting(Reduction::Maximum));
  table.add<UnsortedSegmentMinOp>(segmenting(Reduction::Minimum));
  table.unsized.add(segmentSum);
}

} // namespace skerry::reference
