#include "shapes/window.h"

namespace skerry {

std::optional<std::pair<int64_t, int64_t>> WindowAxis::samePadding(int64_t input) const {
  if (!reach().isStatic() || (input == kDynamicDim && stride != 1))
    return std::nullopt;
  int64_t lastStep = stride == 1 || input % stride == 0 ? stride : input % stride;
  int64_t total = std::max<int64_t>(reach().value() - lastStep, 0);
  return std::pair(total / 2, total - total / 2);
}

Expected<Window> Window::of(TableOp op, ArrayRef<Dim> filter) {
  Window window = SKERRY_TRY(ofAnyAxes(op, filter));
  if (!window.isSpatial())
    return fail("skerry slides windows only along height, width and depth");
  return window;
}

Expected<Window> Window::ofAnyAxes(TableOp op, ArrayRef<Dim> filter) {
  StringRef layout = op.get<StringRef>("data_format", "NHWC");
  size_t rank = layout.size();
  Ints ones(rank, 1);
  auto strides = op.get<Ints>("strides");
  auto dilations = op.get<Ints>("dilations", op.get<Ints>("rates", ones));
  auto sizes = op.get<Ints>("ksize", op.get<Ints>("ksizes", ones));
  auto pads = op.get<StringRef>("padding") == "EXPLICIT" ? op.get<Ints>("explicit_paddings")
                                                         : Ints(2 * rank, 0);
  if (strides.size() != rank || dilations.size() != rank || sizes.size() != rank ||
      pads.size() != 2 * rank || (!filter.empty() && filter.size() != rank))
    return fail("its window does not have one entry for each axis of {0}", layout);

  Window window;
  window.isChannelsFirst = layout.starts_with("NC");
  window.isSame = op.get<StringRef>("padding") == "SAME";
  for (auto [axis, letter] : llvm::enumerate(layout)) {
    WindowAxis slide{sizes[axis], strides[axis], dilations[axis], pads[2 * axis],
                     pads[2 * axis + 1]};
    if (std::min({sizes[axis], slide.stride, slide.dilation}) < 1 ||
        std::min(slide.padBefore, slide.padAfter) < 0 ||
        std::max({sizes[axis], slide.stride, slide.dilation, slide.padBefore, slide.padAfter}) >
            INT32_MAX)
      return fail("its window's sizes, strides or paddings are out of range");
    if (letter != 'N' && letter != 'C') {
      slide.size = filter.empty() ? slide.size : filter[window.axes.size()];
      window.axes.push_back(slide);
    } else {
      (letter == 'N' ? window.batch : window.channel) = slide;
    }
  }
  return window;
}

Expected<Dims> Window::slideOver(ArrayRef<Dim> input) const {
  if (std::ssize(input) != rank())
    return fail("it needs an input of rank {0}", rank());
  Dims output(input);
  SmallVector<WindowAxis, 3> all = axes;
  all.insert(isChannelsFirst ? all.begin() : all.end(), channel);
  all.insert(all.begin(), batch);
  for (auto [dim, axis] : llvm::zip(output, all)) {
    Dim lost = isSame ? 0 : axis.reach() - 1 - axis.padBefore - axis.padAfter;
    dim = (dim + (Dim(axis.stride - 1) - lost)) / axis.stride;
    if (dim.isStatic() && dim.value() < 0)
      return fail("the input is smaller than the window");
  }
  return output;
}

} // namespace skerry
