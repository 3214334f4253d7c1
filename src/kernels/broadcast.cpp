#include "kernels/broadcast.h"

#include "kernels/parallel.h"

namespace skerry::kernels {

Broadcast::Broadcast(ArrayRef<int64_t> left, ArrayRef<int64_t> right)
    : shape(std::max(left.size(), right.size())) {
  int64_t leftStride = 1, rightStride = 1;
  for (auto [back, size] : llvm::enumerate(llvm::reverse(shape))) {
    int64_t leftSize = back < left.size() ? left[left.size() - 1 - back] : 1;
    int64_t rightSize = back < right.size() ? right[right.size() - 1 - back] : 1;
    size = leftSize == 1 ? rightSize : leftSize;
    if (size == 1)
      continue;
    Axis axis{size, leftSize == 1 ? 0 : leftStride, rightSize == 1 ? 0 : rightStride};
    if (!axes.empty() && axis.leftStride == axes.back().leftStride * axes.back().size &&
        axis.rightStride == axes.back().rightStride * axes.back().size)
      axes.back().size *= size;
    else
      axes.push_back(axis);
    leftStride *= leftSize;
    rightStride *= rightSize;
  }
  if (axes.empty())
    axes.push_back({1, 1, 1});
}

void Broadcast::forEachRun(int64_t cost, function_ref<void(const Run &)> visit) const {
  const Axis &inner = axes.front();
  inParallel(elementCount(shape), cost, [&](int64_t first, int64_t last) {
    Run run{first, 0, 0, 0, inner.leftStride, inner.rightStride};
    Ints index;
    for (int64_t rest = first; const Axis &axis : axes) {
      index.push_back(rest % axis.size);
      rest /= axis.size;
      run.left += index.back() * axis.leftStride;
      run.right += index.back() * axis.rightStride;
    }
    for (; run.result < last; run.result += run.count) {
      run.count = std::min(inner.size - index[0], last - run.result);
      visit(run);
      // Counts on like an odometer.
      for (size_t i = 0; i < axes.size(); ++i) {
        bool carries = i == 0 || index[i] + 1 == axes[i].size;
        int64_t move = carries ? -index[i] : 1;
        index[i] += move;
        run.left += move * axes[i].leftStride;
        run.right += move * axes[i].rightStride;
        if (!carries)
          break;
      }
    }
  });
}

} // namespace skerry::kernels
