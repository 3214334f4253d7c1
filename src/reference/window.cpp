#include "reference/window.h"

#include "support/error.h"

namespace skerry::reference {

Expected<kernels::Taps> findTaps(const Window &window, ArrayRef<int64_t> input,
                                 ArrayRef<int64_t> output, bool isTransposed) {
  SmallVector<kernels::Slide, 3> slides;
  Shape table;
  for (auto [axis, from, to] : llvm::zip(window.axes, input.drop_front(), output.drop_front())) {
    auto same = window.isSame ? axis.samePadding(from) : std::nullopt;
    slides.push_back({from, to, axis.size.value(), axis.stride, axis.dilation,
                      same ? same->first : axis.padBefore});
    table.append({std::max<int64_t>(isTransposed ? from : to, 1), axis.size.value()});
  }
  if (!checkedElementCount(table))
    return fail("its window is impossibly large");
  return kernels::Taps(slides, isTransposed);
}

} // namespace skerry::reference
