#include "kernels/slicing.h"

#include "eval/kernels.h"
#include "shapes/slice_plan.h"

namespace skerry::eval {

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
  return cutAlong(input, call.axis(op.getSplitDim(), input.rank()), call);
}

static Computed unpack(UnpackOp op, const Call &call) {
  const Tensor &input = call[op.getValue()];
  return cutAlong(input, fromFront(op.getAxis(), input.rank()), call);
}

static Computed gather(GatherV2Op op, const Call &call) {
  const Tensor &params = call[op.getParams()];
  if (op.getBatchDims() != 0)
    return {};
  std::optional<Tensor> taken =
      kernels::gather(params, call.axis(op.getAxis(), params.rank()), call.ints(op.getIndices()));
  return taken ? taken->reshaped(call.shape()) : Computed();
}

static Computed reverse(ReverseV2Op op, const Call &call) {
  const Tensor &input = call[op.getTensor()];
  return kernels::reverse(input, fromFront(call.ints(op.getAxis()), input.rank()));
}

static Computed where(WhereOp op, const Call &call) {
  const Tensor &mask = call[op.getInput()];
  Ints coordinates, strides = stridesOf(mask.shape());
  for (auto [position, isSet] : llvm::enumerate(mask.bytes()))
    for (auto [size, stride] : llvm::zip(isSet ? mask.shape() : ArrayRef<int64_t>(), strides))
      coordinates.push_back(static_cast<int64_t>(position) / stride % size);
  return Tensor::of<int64_t>(call.shape(), coordinates);
}

void addSlicingKernels(Kernels &table) {
  table.add<SliceOp, StridedSliceOp>(slice);
  table.add(split<SplitOp>);
  table.add(split<SplitVOp>);
  table.add(unpack);
  table.add(gather);
  table.add(reverse);
  table.add(where);
}

} // namespace skerry::eval
