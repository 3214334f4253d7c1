// Replaces grouped convolutions by depthwise ones, or by one convolution for each group. On a CPU,
// TensorFlow fuses a convolution with the bias or normalization after it, into a kernel that has no
// groups. Keras avoids that with a call that XLA compiles, and such calls are inlined.
#include "backends/tensorflow/graph/passes.h"
#include "rewrite/rules.h"

namespace skerry::tensorflow {

#define GEN_PASS_DEF_UNGROUPCONVOLUTIONS
#include "backends/tensorflow/graph/passes.h.inc"

namespace {

using namespace tf;

Outcome ungroup(Conv2DOp op, Emitter &e) {
  Value input = op.getInput(), filter = op.getFilter();
  if (op.getDataFormat() != "NHWC" || !kFloats.contains(dtypeOf(input)) || rankOf(input) != 4 ||
      rankOf(filter) != 4 || !isStatic(shapeOf(filter)))
    return {};
  ArrayRef<int64_t> sizes = shapeOf(filter);
  int64_t channels = shapeOf(input).back(), perGroup = sizes[2];
  if (perGroup == 0 || channels <= perGroup || channels % perGroup != 0)
    return {};
  int64_t groups = channels / perGroup;
  if (sizes[3] < groups || sizes[3] % groups != 0)
    return {};

  // The depthwise kernel knows one stride, and no dilation.
  Ints strides = op.getStrides();
  if (perGroup == 1 && strides.size() == 4 && strides[1] == strides[2] &&
      op.getDilations() == Ints(4, 1))
    return e.become<DepthwiseConv2dNativeOp>(
        {input, e.reshape(filter, {sizes[0], sizes[1], groups, sizes[3] / groups})});

  auto part = [&](Value whole, int64_t group) {
    int64_t size = shapeOf(whole).back() / groups;
    return e.slice(whole, 3, group * size, (group + 1) * size);
  };
  SmallVector<Value> results;
  for (int64_t group : llvm::seq(groups))
    results.push_back(e.remake(op, {part(input, group), part(filter, group)}));
  return e.concat(results, 3);
}

struct UngroupConvolutions : impl::UngroupConvolutionsBase<UngroupConvolutions> {
  using Base::Base;

  void runOnOperation() override {
    Rules rules;
    rules.add(ungroup);
    if (failed(rules.applyTo(getOperation())))
      signalPassFailure();
  }
};

} // namespace

} // namespace skerry::tensorflow
