// Limits how far a model's constants may expand beyond the bytes that its file stores.
#pragma once

#include "support/error.h"
#include "tensor/tensor.h"

namespace skerry {

/// A constant may state one value for any number of elements, so a few bytes can describe
/// terabytes. This bounds what all the constants of a model describe beyond what they store.
class RepeatBudget {
public:
  /// Accounts for `tensor`, which takes `storedBytes` in its file.
  Error charge(const Tensor &tensor, size_t storedBytes);

private:
  uint64_t spent = 0;
};

} // namespace skerry
