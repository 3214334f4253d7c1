// Shape rules for convolutions and transposed convolutions.
#include "dialects/tfl/ops.h"
#include "shapes/rules.h"
#include "shapes/window.h"

namespace skerry::shapes {

using namespace tf;

static Inferred convolution(TableOp op, Operands &in) {
  ArrayRef<Dim> filter = in.shape(op.getOperand(1));
  if (filter.size() < 2 || llvm::is_contained(filter, Dim(0)))
    return mismatch();
  Window window = SKERRY_TRY(Window::ofAnyAxes(op, filter));
  window.batch = window.channel = {1}; // no kernel slides along these, so they do not count
  Dims shape = SKERRY_TRY(window.slideOver(in.shape(op.getOperand(0))));
  Dim &channels = shape[window.channelAxis()];
  Dim filterInputs = filter[filter.size() - 2], outputs = filter.back();

  bool isDepthwise = isa<DepthwiseConv2dNativeOp>(op.getOperation());
  Dim groups = isDepthwise ? 1 : channels / filterInputs;
  if (channels.contradicts(groups * filterInputs) || groups == 0 ||
      outputs.contradicts(outputs / groups * groups))
    return fail("the input has {0} channels, and the filter is for {1}", channels.value(),
                filterInputs.value());
  channels = isDepthwise ? filterInputs * outputs : outputs;
  return shape;
}

/// The layout tells the rank, even if an operand's is unknown.
static Inferred convolutionOfAnyRank(TableOp op, Operands &in) {
  const std::optional<Dims> &input = in[op.getOperand(0)].shape,
                            &filter = in[op.getOperand(1)].shape;
  if (input && filter)
    return convolution(op, in);
  Window window = SKERRY_TRY(Window::of(op, filter.value_or(Dims())));
  Dims shape = unknownDims(window.rank());
  if (input && !input->empty())
    shape.front() = input->front();
  if (filter && !filter->empty())
    shape[window.channelAxis()] = filter->back();
  return shape;
}

/// TFLite's filter has its output channels first.
static Inferred liteConvolution(tfl::Conv2DOp op, Operands &in) {
  const Dims &filter = in.shape(op.getFilter());
  if (filter.size() != 4)
    return mismatch();
  if (std::min(
          {op.getStrideH(), op.getStrideW(), op.getDilationHFactor(), op.getDilationWFactor()}) < 1)
    return fail("its strides and dilations must be positive");
  Window window{.axes = {{filter[1], op.getStrideH(), op.getDilationHFactor()},
                         {filter[2], op.getStrideW(), op.getDilationWFactor()}},
                .isSame = op.getPadding() == "SAME"};
  Dims shape = SKERRY_TRY(window.slideOver(in.shape(op.getInput())));
  shape.back() = filter.front();
  return shape;
}

/// The shape is given, and convolving it must give that of the operand.
static Inferred transposedConvolution(TableOp op, Operands &in) {
  ArrayRef<Dim> filter = in.shape(op.getOperand(1)), input = in.shape(op.getOperand(2));
  if (filter.size() < 2)
    return mismatch();
  Window window = SKERRY_TRY(Window::of(op, filter));
  Dims shape =
      SKERRY_TRY(checkSizes(in.elements(op.getOperand(0)).value_or(unknownDims(window.rank()))));
  if (shape.size() == 2 && window.rank() == 4) { // the height and the width alone
    shape.insert(shape.begin(), Dim());
    shape.insert(shape.begin() + window.channelAxis(), Dim());
  }
  Dims convolved = SKERRY_TRY(window.slideOver(shape));
  convolved[window.channelAxis()] = filter.back();
  std::optional<Dims> same = unify(convolved, input);
  if (!same)
    return mismatch();
  shape.front() = same->front();
  if (Dim &channels = shape[window.channelAxis()]; !channels.isStatic())
    channels = filter[filter.size() - 2];
  return shape;
}

void addConvolutionRules(Rules &rules) {
  rules.anyRank.add<Conv2DOp, Conv3DOp>(convolutionOfAnyRank);
  rules.add<DepthwiseConv2dNativeOp>(convolution);
  rules.add(liteConvolution);
  rules.add<Conv2DBackpropInputOp, Conv3DBackpropInputV2Op>(transposedConvolution);
}

} // namespace skerry::shapes
