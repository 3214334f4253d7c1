// Convolutions, in the forms that TFLite's kernels take.
#include "backends/tflite/legalize/lowering.h"
#include "decompose/formulas.h"
#include "shapes/window.h"
#include "targets/target.h"

namespace skerry::legalize {

using namespace tf;
using decompose::isDilated;

/// Whether the op slides as the kernels do. Decompositions bring other ops into this form.
static Error checkPlain(TableOp op) {
  if (SKERRY_TRY(Window::of(op)).isChannelsFirst || op.get<StringRef>("padding") == "EXPLICIT")
    return fail("it needs its channels last, and SAME or VALID padding");
  return Error::success();
}

static SmallVector<Attr> slidingAttrs(TableOp op, bool hasDilations = true) {
  constexpr StringRef kNames[][2] = {{"stride_d", "dilation_d_factor"},
                                     {"stride_h", "dilation_h_factor"},
                                     {"stride_w", "dilation_w_factor"}};
  auto strides = op.get<Ints>("strides"), dilations = op.get<Ints>("dilations");
  SmallVector<Attr> attrs;
  for (auto [axis, names] : llvm::enumerate(ArrayRef(kNames).take_back(strides.size() - 2))) {
    attrs.push_back({names[0], strides[axis + 1]});
    if (hasDilations)
      attrs.push_back({names[1], dilations[axis + 1]});
  }
  return attrs;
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
  SKERRY_TRY(checkPlain(op));
  if (!hasRank(filter, 4) || !isStatic(shapeOf(filter)) || shapeOf(filter)[2] == 0)
    return fail("its filter's shape is not static");
  ArrayRef<int64_t> sizes = shapeOf(filter);
  if (isa<DepthwiseConv2dNativeOp>(op.getOperation()))
    return depthwise(op, sizes[2], e);
  // Groups of one channel each are a depthwise convolution, with the filter's bytes in its order.
  if (int64_t channels = hasRank(input, 4) ? shapeOf(input).back() : 0;
      sizes[2] == 1 && channels > 1)
    return depthwise(op, channels, e);
  return e.become<tfl::Conv2DOp>(
      {input, e.transpose(filter, {3, 0, 1, 2}), zeroBias(sizes[3], op, e)}, slidingAttrs(op));
}

/// In TFLite 2.19, CONV_3D_TRANSPOSE takes the padding of the height for that of the depth too.
/// Where they may differ, it pads nothing, and the padding is cut off afterwards.
static Outcome cropUnevenPadding(Conv3DBackpropInputV2Op op, Emitter &e) {
  if (!hasFault(op, Fault::Conv3DTransposeMispadsDepth))
    return {};
  Window window = SKERRY_TRY(Window::of(op, toDims(shapeOf(op.getFilter()))));
  if (!window.isSame || window.isChannelsFirst || isDilated(op))
    return {};
  auto depth = window.axes[0].samePadding(shapeOf(op.getResult())[1]),
       height = window.axes[1].samePadding(shapeOf(op.getResult())[2]);
  if (depth && height && depth->first == height->first)
    return {};
  // The entries for the batch and the channels are such that neither grows.
  Term taps =
      e.concat({e.integers(1), e.slice(e.shape(op.getFilter()), 0, 0, 3), e.integers(0)}, 0);
  Term sizes = e.cast(op.getInputSizes(), DType::I32);
  Ints strides = op.getStrides();
  strides.back() = 0;
  Term reached = (e.shape(op.getOutBackprop()) - 1.0) * e.integers(strides) + taps;
  Term larger = apply<MaximumOp>(reached, sizes);
  Term whole = e.remake(op, {larger, op.getFilter(), op.getOutBackprop()},
                        {{"padding", StringRef("VALID")}});
  return e.make<SliceOp>({whole, apply<FloorDivOp>(larger - sizes, 2.0), sizes});
}

static Outcome transposedConvolution(Conv2DBackpropInputOp op, Emitter &e) {
  SKERRY_TRY(checkPlain(op));
  if (isDilated(op))
    return {};
  Value weights = e.transpose(op.getFilter(), {2, 0, 1, 3});
  return e.become<tfl::TransposeConvOp>(
      {op.getInputSizes(), weights, op.getOutBackprop(), e.omitted()},
      slidingAttrs(op, /*hasDilations=*/false));
}

/// Whether the channels of `image` are known to differ from the size of `filter` along `axis`.
static bool channelsDiffer(Value image, Value filter, int64_t axis) {
  if (!hasRank(image, 5) || !hasRank(filter, 5))
    return false;
  Ints sizes = {shapeOf(image).back(), shapeOf(filter)[axis]};
  return isStatic(sizes) && !llvm::all_equal(sizes);
}

static Outcome convolution3D(Conv3DOp op, Emitter &e) {
  SKERRY_TRY(checkPlain(op));
  if (channelsDiffer(op.getInput(), op.getFilter(), 3))
    return {};
  return e.become<tfl::Conv3DOp>({op.getInput(), op.getFilter(), e.omitted()}, slidingAttrs(op));
}

static Outcome transposedConvolution3D(Conv3DBackpropInputV2Op op, Emitter &e) {
  SKERRY_TRY(checkPlain(op));
  if (channelsDiffer(op.getOutBackprop(), op.getFilter(), 4))
    return {};
  Value bias = e.omitted();
  return e.become<tfl::Conv3DTransposeOp>(
      {e.cast(op.getInputSizes(), DType::I32), op.getFilter(), op.getOutBackprop(), bias},
      slidingAttrs(op));
}

void addConvolutionRules(Lowerings &rules) {
  rules.legalize.add<Conv2DOp, DepthwiseConv2dNativeOp>(convolution);
  rules.legalize.add(transposedConvolution);
  rules.legalize.add(convolution3D);
  rules.legalize.add(transposedConvolution3D);
  rules.tune.add(cropUnevenPadding);
}

} // namespace skerry::legalize
