// Iterates over two tensors whose shapes broadcast against each other.
#pragma once

#include "tensor/shape.h"

namespace skerry::kernels {

/// Pairs up the elements of two arrays whose shapes broadcast, without copying either.
class Broadcast {
public:
  /// `count` neighbours of the result. Each operand's step is 0 or 1.
  struct Run {
    int64_t result, left, right, count, leftStep, rightStep;
  };

  Broadcast(ArrayRef<int64_t> left, ArrayRef<int64_t> right);

  /// Covers the result, on all cores. `cost` is that of one element.
  void forEachRun(int64_t cost, function_ref<void(const Run &)> visit) const;

  Shape shape;

private:
  struct Axis {
    int64_t size, leftStride, rightStride;
  };

  SmallVector<Axis, 6> axes; // innermost first, with neighbours merged where they can be
};

} // namespace skerry::kernels
