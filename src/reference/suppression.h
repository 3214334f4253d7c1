// Non-max suppression, which the two dialects have with slightly different rules.
#pragma once

#include "kernels/search.h"
#include "reference/kernels.h"

namespace skerry::reference {

/// The rule that the scalar operands spell, which follow the boxes and the scores.
kernels::Suppression readSuppression(ArrayRef<Tensor> operands);

/// The chosen indices, then their scores and their number if the op has such results.
Computed suppress(const Invocation &call, const kernels::Suppression &rule, bool pads);

} // namespace skerry::reference
