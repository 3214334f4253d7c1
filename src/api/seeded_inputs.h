// Makes up inputs for a model that comes without samples.
#pragma once

#include "eval/signature.h"

namespace skerry {

/// One way to make up inputs. Models take only some sizes and some integers, so there are several.
struct Seeding {
  /// Ordered from the most revealing to the most likely to be accepted.
  static ArrayRef<Seeding> all();

  /// The same values at the sizes where kernels and shape rules go wrong most: 1 and 0.
  std::array<Seeding, 4> withSmallestSizes() const;

  /// Floats are normally distributed, and strings are among `words`.
  Expected<Tensor> draw(const Port &port, ArrayRef<StringRef> words, uint64_t seed) const;

  int64_t batch, size;     // for a dynamic first dimension, and for any other
  int64_t lowest, highest; // of integers
};

} // namespace skerry
