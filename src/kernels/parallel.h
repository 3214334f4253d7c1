// Parallel loops for kernels, which use several cores only if the work is large enough.
#pragma once

#include "tensor/tensor.h"

namespace skerry::kernels {

/// Calls `work` on ranges that cover [0, count), on all cores if that pays. `cost` is roughly the
/// number of additions that one item is worth.
void inParallel(int64_t count, int64_t cost, function_ref<void(int64_t first, int64_t last)> work);

int64_t countCores();

/// How many cores a call of `inParallel` may use: only one from inside another.
int64_t countFreeCores();

/// Like `Tensor::generate`, on all cores.
template <typename T, typename Element>
Tensor generateInParallel(ArrayRef<int64_t> shape, int64_t cost, Element element,
                          DType dtype = dtypeOf<T>()) {
  return Tensor::create(dtype, shape, [&](char *bytes) {
    inParallel(elementCount(shape), cost, [&](int64_t first, int64_t last) {
      Element own = element; // what it captured stays in registers
      T *values = reinterpret_cast<T *>(bytes);
      for (int64_t i = first; i < last; ++i)
        values[i] = own(i);
    });
  });
}

/// A tensor that is computed in `count` rows of equal length, on all cores.
template <typename T, typename FillRow>
Tensor generateRows(ArrayRef<int64_t> shape, int64_t count, int64_t costPerElement, FillRow fill) {
  return Tensor::create(dtypeOf<T>(), shape, [&](char *bytes) {
    int64_t length = count ? elementCount(shape) / count : 0;
    inParallel(length ? count : 0, length * costPerElement, [&](int64_t first, int64_t last) {
      for (int64_t row = first; row < last; ++row)
        fill(row, reinterpret_cast<T *>(bytes) + row * length);
    });
  });
}

/// `input` in memory of its own, if it is a recipe that would keep its sources alive.
Tensor materialize(const Tensor &input);

} // namespace skerry::kernels
