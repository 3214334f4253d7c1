// Kernels that find elements by their values.
#pragma once

#include "tensor/tensor.h"

namespace skerry::kernels {

/// The positions of the `count` greatest elements of each row, or of the least, best first and the
/// earlier of equals first. The result is int64.
std::optional<Tensor> rankRows(const Tensor &input, int64_t count, bool wantsGreatest);

/// The coordinates of the true elements of `mask`, as an int64 matrix.
Tensor findTrue(const Tensor &mask);

/// The bytes that tell the element at `position` from others, for use as the key of a map.
StringRef keyOf(const Tensor &input, int64_t position);

struct Distinct {
  Ints firsts; // where each distinct value first appears
  Ints groups; // for each element, which of them it is
};
Distinct findDistinct(const Tensor &input);

/// For each element, how many of the ascending `boundaries` it reaches, as int32.
Tensor bucketize(const Tensor &input, ArrayRef<float> boundaries);

/// Greedy selection of boxes that overlap little.
struct Suppression {
  struct Choice {
    int32_t index;
    float score;
  };

  /// `boxes` has two opposite corners for each score.
  std::vector<Choice> select(ArrayRef<float> boxes, ArrayRef<float> scores) const;

  int64_t most;
  float overlapLimit; // a box that overlaps a chosen one by more goes
  float scoreLimit;   // a score must exceed it
  float sigma = 0;    // if positive, a smaller overlap lowers the score
};

} // namespace skerry::kernels
