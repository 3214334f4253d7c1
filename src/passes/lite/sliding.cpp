#include "passes/lite/sliding.h"

namespace skerry::lite {

using namespace tfl;

std::optional<Sliding> Sliding::of(Operation *op) {
  auto isImage = [](Value value) {
    return isRanked(value) && rankOf(value) == 4 && isFloat32(value) &&
           llvm::all_of(shapeOf(value).drop_front(), [](int64_t size) { return size > 0; });
  };
  if (!isa_and_present<Conv2DOp, DepthwiseConv2DOp>(op) || !isImage(op->getOperand(0)) ||
      !isImage(op->getOperand(1)) || !isImage(op->getResult(0)))
    return std::nullopt;
  TableOp convolution(op);
  Sliding sliding{op->getOperand(0)};
  for (auto [axis, name, window] :
       {std::tuple(1, 'h', &sliding.height), std::tuple(2, 'w', &sliding.width)}) {
    *window = {shapeOf(op->getOperand(1))[axis],
               convolution.get<int64_t>(formatted("stride_{0}", name)),
               convolution.get<int64_t>(formatted("dilation_{0}_factor", name))};
    auto zeros = window->stride > 0 && window->dilation > 0
                     ? window->samePadding(shapeOf(sliding.input)[axis])
                     : std::nullopt;
    if (!zeros)
      return std::nullopt;
    if (convolution.get<StringRef>("padding") == "SAME")
      std::tie(window->padBefore, window->padAfter) = *zeros;
  }
  return sliding;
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

} // namespace skerry::lite
