#include "backends/tflite/optimize/sliding.h"

namespace skerry::optimize {

using namespace tfl;

std::optional<std::array<WindowAxis, 2>> findWindows(Operation *op) {
  if (!isa_and_present<Conv2DOp, DepthwiseConv2DOp>(op) || !hasRank(op->getOperand(1), 4))
    return std::nullopt;
  TableOp convolution(op);
  std::array<WindowAxis, 2> windows;
  for (auto [window, name, size] :
       llvm::zip(windows, StringRef("hw"), shapeOf(op->getOperand(1)).drop_front())) {
    window = {size, convolution.get<int64_t>(formatted("stride_{0}", name)),
              convolution.get<int64_t>(formatted("dilation_{0}_factor", name))};
    if (size <= 0 || window.stride <= 0 || window.dilation <= 0)
      return std::nullopt;
  }
  return windows;
}

std::optional<Sliding> Sliding::of(Operation *op) {
  auto isImage = [](Value value) {
    return hasRank(value, 4) && isFloat32(value) &&
           llvm::all_of(shapeOf(value).drop_front(), [](int64_t size) { return size > 0; });
  };
  std::optional<std::array<WindowAxis, 2>> windows = findWindows(op);
  if (!windows || !isImage(op->getOperand(0)) || !isImage(op->getOperand(1)) ||
      !isImage(op->getResult(0)))
    return std::nullopt;
  for (auto [window, size] : llvm::zip(*windows, shapeOf(op->getOperand(0)).drop_front())) {
    auto zeros = window.samePadding(size);
    if (!zeros)
      return std::nullopt;
    if (TableOp(op).get<StringRef>("padding") == "SAME")
      std::tie(window.padBefore, window.padAfter) = *zeros;
  }
  return Sliding{op->getOperand(0), windows->front(), windows->back()};
}

Value Sliding::padInput(Emitter &e) const {
  if (!isPadded())
    return input;
  Shape shape(shapeOf(input));
  shape[1] += height.padBefore + height.padAfter;
  shape[2] += width.padBefore + width.padAfter;
  return e.make<PadOp>(withShape(input, shape),
                       {input, e.paddings({0, 0, height.padBefore, height.padAfter, width.padBefore,
                                           width.padAfter, 0, 0})});
}

} // namespace skerry::optimize
