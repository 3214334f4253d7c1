#pragma once

#include "tensor/tensor.h"

namespace skerry {

/// How far a tensor is from the one that it should equal.
struct Difference {
  static Difference between(const Tensor &expected, const Tensor &actual);

  double largest = 0;   // of any element; infinite if only one of two is a NaN or an infinity
  double ofPeak = 0;    // that, over the largest expected element
  double ofEnergy = 0;  // the same for the roots of the mean squares
  bool isWhole = false; // the elements are not floats
  std::string mismatch; // of types, shapes or strings, which leaves the numbers infinite
};

/// When a difference is too large.
struct Tolerance {
  double errorOf(const Difference &difference) const {
    return isLossy ? difference.ofEnergy : difference.ofPeak;
  }

  bool allows(const Difference &difference) const {
    return difference.isWhole && !isLossy ? difference.largest == 0 : errorOf(difference) <= limit;
  }

  double limit;
  bool isLossy; // a model is quantized
};

} // namespace skerry
