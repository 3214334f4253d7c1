// Reference kernels for slicing, splitting, gathering and reversing.
#include "kernels/slicing.h"

#include "reference/kernels.h"
#include "shapes/slice_plan.h"

namespace skerry::reference {

using namespace tf;

static Computed slice(TableOp op, const Call &call) {
  std::optional<SlicePlan> plan = cantFail(SlicePlan::of(op, call.facts));
  if (!plan)
    return {};
  const Tensor &input = call.operands[0];
  Ints begin, counts, steps;
  for (auto [range, size] : llvm::zip(plan->axes, input.shape())) {
    auto [first, count] = range.resolve(size);
    begin.push_back(first.value());
    counts.push_back(count.value());
    steps.push_back(range.step.value());
  }
  return kernels::slice(input, begin, counts, steps).reshaped(call.shape());
}

/// Cuts `input` along `axis` into the results, one after the other.
static Tensors cutAlong(const Tensor &input, int64_t axis, const Call &call) {
  Tensors parts;
  Ints begin(input.rank(), 0);
  for (ArrayRef<int64_t> shape : call.resultShapes) {
    Shape box(input.shape());
    box[axis] = std::ssize(shape) == input.rank() ? shape[axis] : 1;
    parts.push_back(kernels::slice(input, begin, box).reshaped(shape));
    begin[axis] += box[axis];
  }
  return parts;
}

template <typename Op>
static Computed split(Op op, const Call &call) {
  const Tensor &input = call[op.getValue()];
  return cutAlong(input, SKERRY_TRY(call.axis(op.getSplitDim(), input.rank())), call);
}

static Computed unpack(UnpackOp op, const Call &call) {
  const Tensor &input = call[op.getValue()];
  return cutAlong(input, fromFront(op.getAxis(), input.rank()), call);
}

static Computed gather(GatherV2Op op, const Call &call) {
  const Tensor &params = call[op.getParams()];
  if (sizeOf(params.dtype()) == 0)
    return {};
  Ints indices = call.ints(op.getIndices());
  int64_t axis = SKERRY_TRY(call.axis(op.getAxis(), params.rank()));
  int64_t batchRank = fromFront(op.getBatchDims(), call[op.getIndices()].rank());
  if (batchRank == 0)
    return reshapeIfInRange(kernels::gather(params, axis, indices), call.shape());

  // Each of the leading blocks takes the indices of its batch.
  int64_t size = params.shape()[axis], blocks = elementCount(params.shape().take_front(axis));
  int64_t perBatch = elementCount(call[op.getIndices()].shape().drop_front(batchRank));
  int64_t blocksPerBatch = elementCount(params.shape().slice(batchRank, axis - batchRank));
  Ints rows;
  for (int64_t block : llvm::seq(blocks))
    for (int64_t index : ArrayRef(indices).slice(block / blocksPerBatch * perBatch, perBatch))
      rows.push_back(index < 0 || index >= size ? -1 : block * size + index);
  return reshapeIfInRange(kernels::gather(asMatrix(params, axis + 1), 0, rows), call.shape());
}

static Computed gatherRows(GatherOp, const Call &call) {
  return call.as(GatherV2Op::spec(), {call.operands[0], call.operands[1], Tensor::scalar(0)});
}

static Computed gatherNd(GatherNdOp op, const Call &call) {
  const Tensor &params = call[op.getParams()], &indices = call[op.getIndices()];
  int64_t depth = indices.shape().back();
  std::optional<Ints> rows = kernels::flattenIndices(indices, params.shape().take_front(depth));
  return reshapeIfInRange(rows ? kernels::gather(asMatrix(params, depth), 0, *rows) : std::nullopt,
                          call.shape());
}

static Computed reverseSequence(ReverseSequenceOp op, const Call &call) {
  const Tensor &input = call[op.getInput()];
  int64_t time = fromFront(op.getSeqDim(), input.rank()),
          batch = fromFront(op.getBatchDim(), input.rank());
  ArrayRef<int64_t> outer = input.shape().take_front(std::max(time, batch) + 1);
  Ints lengths = call.ints(op.getSeqLengths()), strides = stridesOf(outer);
  if (llvm::any_of(lengths, [&](int64_t length) { return length < 0 || length > outer[time]; }))
    return fail("a sequence's length is out of range");
  Ints rows = axesBetween(0, elementCount(outer));
  for (int64_t &row : rows) {
    int64_t step = row / strides[time] % outer[time],
            length = lengths[row / strides[batch] % outer[batch]];
    row += step < length ? (length - 1 - 2 * step) * strides[time] : 0;
  }
  return reshapeIfInRange(kernels::gather(asMatrix(input, std::ssize(outer)), 0, rows),
                          call.shape());
}

static Computed reverse(ReverseV2Op op, const Call &call) {
  const Tensor &input = call[op.getTensor()];
  std::optional<Ints> axes = normalizeAxes(call.ints(op.getAxis()), input.rank());
  return axes ? Computed(kernels::reverse(input, *axes)) : fail("an axis is out of range");
}

void addSlicingKernels(Kernels &table) {
  table.add<SliceOp, StridedSliceOp>(slice);
  table.add(split<SplitOp>);
  table.add(split<SplitVOp>);
  table.add(unpack);
  table.add(gather);
  table.add(reverse);
  table.add(gatherRows);
  table.add(gatherNd);
  table.add(reverseSequence);
}

} // namespace skerry::reference
