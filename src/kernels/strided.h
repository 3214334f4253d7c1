// The one loop behind every kernel that moves elements without looking at them.
#pragma once

#include "tensor/tensor.h"

namespace skerry::kernels {

/// Where the elements of a box lie in a flat array, counted in elements.
struct Layout {
  int64_t offset = 0;
  Ints strides;

  /// The box whose first element is at `corner` of a row-major array of `shape`.
  static Layout at(ArrayRef<int64_t> shape, ArrayRef<int64_t> corner);
};

/// Copies a box of `shape` from one array to another.
void copyBox(ArrayRef<int64_t> shape, size_t elementSize, const char *source, const Layout &from,
             char *target, const Layout &to);

/// A new tensor of `shape`, read from `source` through `layout`.
Tensor readBox(const Tensor &source, ArrayRef<int64_t> shape, const Layout &layout);

/// Copies all of `part` to `corner` of the row-major array `target` of `shape`.
void writeBox(const Tensor &part, char *target, ArrayRef<int64_t> shape, ArrayRef<int64_t> corner);

} // namespace skerry::kernels
