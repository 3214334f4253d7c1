// The one loop behind matrix products and convolutions.
#pragma once

#include "kernels/taps.h"
#include "kernels/vectors.h"

namespace skerry::kernels {

/// `count` products `result = clamp(left * right + bias)` of float matrices that have one geometry.
struct Gemm {
  struct Matrices {
    const float *left, *right;
    const float *bias; // one for each column, or null
    float *result;
  };

  /// Runs on all cores.
  void run(function_ref<Matrices(int64_t)> locate) const;

  int64_t count, rows, depth, columns;
  int64_t leftStride, rightStride, resultStride; // from one stored row to the next
  bool isRightTransposed;
  Bounds bounds;

  /// For a convolution. A row of the left matrix is then the `depth` floats at each tap, one after
  /// the other, and the right matrix has as many times `depth` rows.
  const Taps *taps = nullptr;
};

/// A part of a row-major matrix.
struct MatrixView {
  const float *first;
  int64_t rows, columns, stride;
};

/// One plain product, whose rows follow one another in `result`.
void multiply(MatrixView left, MatrixView right, float *result);

} // namespace skerry::kernels
