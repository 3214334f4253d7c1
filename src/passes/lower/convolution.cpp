#include "passes/lower/lowering.h"

namespace skerry::lower {

using namespace tf;

static SmallVector<Attr> slidingAttrs(TableOp op) {
  auto strides = op.get<Ints>("strides"), dilations = op.get<Ints>("dilations");
  return {{"stride_h", strides[1]},
          {"stride_w", strides[2]},
          {"dilation_h_factor", dilations[1]},
          {"dilation_w_factor", dilations[2]}};
}

/// TFLite's convolutions cannot do without a bias.
static Value zeroBias(int64_t channels, TableOp op, Emitter &e) {
  return e.constant(Tensor::zeros(dtypeOf(op.getResult()), channels));
}

static Outcome depthwise(TableOp op, int64_t inputChannels, Emitter &e) {
  Value filter = op.getOperand(1);
  ArrayRef<int64_t> sizes = shapeOf(filter);
  int64_t channels = sizes[2] * sizes[3];
  SmallVector<Attr> attrs = slidingAttrs(op);
  attrs.push_back({"depth_multiplier", channels / inputChannels});
  Value flat = e.reshape(filter, {1, sizes[0], sizes[1], channels});
  return e.become<tfl::DepthwiseConv2DOp>({op.getOperand(0), flat, zeroBias(channels, op, e)},
                                          attrs);
}

static Outcome convolution(TableOp op, Emitter &e) {
  Value input = op.getOperand(0), filter = op.getOperand(1);
  ArrayRef<int64_t> sizes = shapeOf(filter);
  if (!isStatic(sizes))
    return fail("its filter's shape is not static");
  if (isa<DepthwiseConv2dNativeOp>(op.getOperation()))
    return depthwise(op, sizes[2], e);
  // Groups of one channel each are a depthwise convolution, with the filter's bytes in its order.
  if (int64_t channels = shapeOf(input).back(); sizes[2] == 1 && channels > 1)
    return depthwise(op, channels, e);
  return e.become<tfl::Conv2DOp>(
      {input, e.transpose(filter, {3, 0, 1, 2}), zeroBias(sizes[3], op, e)}, slidingAttrs(op));
}

static Outcome transposedConvolution(Conv2DBackpropInputOp op, Emitter &e) {
  if (op.getPadding() == "EXPLICIT" ||
      llvm::any_of(op.getDilations(), [](int64_t d) { return d != 1; }))
    return fail("TFLite's TRANSPOSE_CONV has no dilation or explicit padding");
  if (shapeOf(op.getResult()).back() != shapeOf(op.getFilter())[2])
    return fail("TFLite's TRANSPOSE_CONV has no groups");
  Value weights = e.transpose(op.getFilter(), {2, 0, 1, 3});
  return e.become<tfl::TransposeConvOp>(
      {op.getInputSizes(), weights, op.getOutBackprop(), e.omitted()},
      ArrayRef(slidingAttrs(op)).take_front(2));
}

void addConvolutionLegalizations(Rules &rules) {
  rules.add<Conv2DOp, DepthwiseConv2dNativeOp>(convolution);
  rules.add(transposedConvolution);
}

} // namespace skerry::lower
