// Reference kernels for convolutions, transposed convolutions and pooling.
#include "kernels/convolution.h"

#include "kernels/weights.h"
#include "reference/fold_budget.h"
#include "reference/window.h"

namespace skerry::reference {

using namespace tf;

/// The table of taps has an entry for each place of the window at each position of the image.
static bool isQuickToSlide(const Call &call, const Window &window, const Tensor &image) {
  constexpr double kMostTaps = 1 << 24;
  double places = 1;
  for (const WindowAxis &axis : window.axes)
    places *= static_cast<double>(axis.size.value());
  int64_t channels = image.shape()[window.channelAxis()];
  int64_t positions = std::max(image.count() / channels,
                               elementCount(call.shape()) / call.shape()[window.channelAxis()]);
  return places * static_cast<double>(positions) <= kMostTaps &&
         isQuickToFold(call, places * static_cast<double>(channels));
}

/// Calls `compute` with `image` in the channels-last layout and the taps that lead from it to the
/// result, and gives the result the op's layout.
static Computed slide(const Call &call, const Window &window, const Tensor &image,
                      bool isTransposed,
                      function_ref<Tensor(const Tensor &, const kernels::Taps &)> compute) {
  if (image.count() == 0)
    return Tensor::zeros(DType::F32, call.shape());
  if (call.isFolding && !isQuickToSlide(call, window, image))
    return {};
  Ints toLast = axesBetween(0, window.rank()), back = toLast;
  if (window.isChannelsFirst) {
    std::rotate(toLast.begin() + 1, toLast.begin() + 2, toLast.end());
    std::rotate(back.begin() + 1, back.end() - 1, back.end());
  }
  Tensor input = kernels::transpose(image, toLast);
  Shape from(input.shape()), to = permuted(call.shape(), toLast);
  if (isTransposed)
    std::swap(from, to);
  return kernels::transpose(compute(input, SKERRY_TRY(findTaps(window, from, to, isTransposed))),
                            back);
}

/// The op's window, unless it slides along more than the spatial axes.
static std::optional<Window> findWindow(TableOp op, ArrayRef<int64_t> filter = {}) {
  return llvm::expectedToOptional(Window::of(op, toDims(filter)));
}

static Computed convolve(TableOp op, const Call &call) {
  const Tensor &filter = call.operands[1];
  std::optional<Window> window = findWindow(op, filter.shape());
  if (!window)
    return {};
  return slide(call, *window, call.operands[0], false,
               [&](const Tensor &input, const kernels::Taps &taps) {
                 return isa<DepthwiseConv2dNativeOp>(op.getOperation())
                            ? kernels::convolveDepthwise(input, filter, taps)
                            : kernels::convolve(input, filter, /*areOutputsFirst=*/false, taps);
               });
}

static Computed convolveTransposed(TableOp op, const Call &call) {
  const Tensor &filter = call.operands[1];
  std::optional<Window> window = findWindow(op, filter.shape());
  if (!window || filter.count() == 0 ||
      call.shape()[window->channelAxis()] != filter.shape().end()[-2])
    return {};
  Ints outputsFirst = axesBetween(0, filter.rank());
  std::rotate(outputsFirst.begin(), outputsFirst.end() - 2, outputsFirst.end() - 1);
  return slide(call, *window, call.operands[2], true,
               [&](const Tensor &input, const kernels::Taps &taps) {
                 return kernels::convolve(input, kernels::transpose(filter, outputsFirst),
                                          /*areOutputsFirst=*/true, taps);
               });
}

static Kernels::Function pooling(Tensor (*pool)(const Tensor &, const kernels::Taps &)) {
  return inFloat32([=](TableOp op, const Call &call) {
    std::optional<Window> window = findWindow(op);
    return window ? slide(call, *window, call.operands[0], false, pool) : Computed();
  });
}

void addConvolutionKernels(Kernels &table) {
  table.add<Conv2DOp, Conv3DOp, DepthwiseConv2dNativeOp>(inFloat32(convolve));
  table.add<Conv2DBackpropInputOp, Conv3DBackpropInputV2Op>(inFloat32(convolveTransposed));
  table.add<MaxPoolOp, MaxPool3DOp>(pooling(kernels::maxPool));
  table.add<AvgPoolOp, AvgPool3DOp>(pooling(kernels::averagePool));
}

} // namespace skerry::reference
