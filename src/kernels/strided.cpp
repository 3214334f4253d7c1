#include "kernels/strided.h"

#include <numeric>

namespace skerry::kernels {
namespace {

struct Loop {
  int64_t count, sourceStep, targetStep; // steps in bytes
};

template <typename Size>
void copyRuns(Loop loop, Size runSize, const char *source, char *target) {
  for (int64_t i = 0; i < loop.count; ++i)
    memcpy(target + i * loop.targetStep, source + i * loop.sourceStep, runSize);
}

void copyLoops(ArrayRef<Loop> loops, int64_t runSize, const char *source, char *target) {
  Loop outer = loops.front();
  if (loops.size() > 1) {
    for (int64_t i = 0; i < outer.count; ++i)
      copyLoops(loops.drop_front(), runSize, source + i * outer.sourceStep,
                target + i * outer.targetStep);
  } else if (runSize == 4) {
    copyRuns(outer, std::integral_constant<size_t, 4>(), source, target);
  } else {
    copyRuns(outer, runSize, source, target);
  }
}

} // namespace

Layout Layout::at(ArrayRef<int64_t> shape, ArrayRef<int64_t> corner) {
  Ints strides = stridesOf(shape);
  return {std::inner_product(corner.begin(), corner.end(), strides.begin(), int64_t{0}), strides};
}

void copyBox(ArrayRef<int64_t> shape, size_t elementSize, const char *source, const Layout &from,
             char *target, const Layout &to) {
  if (elementCount(shape) == 0)
    return;
  auto size = static_cast<int64_t>(elementSize);
  SmallVector<Loop, 6> loops;
  for (auto [count, sourceStride, targetStride] : llvm::zip(shape, from.strides, to.strides))
    if (count > 1)
      loops.push_back({count, sourceStride * size, targetStride * size});

  // Inner axes that are contiguous on both sides become one run.
  int64_t runSize = size;
  while (!loops.empty() && loops.back().sourceStep == runSize && loops.back().targetStep == runSize)
    runSize *= loops.pop_back_val().count;
  if (loops.empty())
    loops.push_back({1, 0, 0});
  copyLoops(loops, runSize, source + from.offset * size, target + to.offset * size);
}

Tensor readBox(const Tensor &source, ArrayRef<int64_t> shape, const Layout &layout) {
  return Tensor::create(source.dtype(), shape, [&](char *target) {
    copyBox(shape, sizeOf(source.dtype()), source.bytes().begin(), layout, target,
            {0, stridesOf(shape)});
  });
}

void writeBox(const Tensor &part, char *target, ArrayRef<int64_t> shape, ArrayRef<int64_t> corner) {
  copyBox(part.shape(), sizeOf(part.dtype()), part.bytes().begin(), {0, stridesOf(part.shape())},
          target, Layout::at(shape, corner));
}

} // namespace skerry::kernels
