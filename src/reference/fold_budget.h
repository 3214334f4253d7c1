// Folding is optional, so it leaves alone what would cost much time, or make the model much larger.
#pragma once

#include "reference/kernels.h"

namespace skerry::reference {

/// Whether the operands and results of `call` are small enough to be folded.
bool isWithinBudget(const Call &call);

/// Whether to fold `call`, which takes `perElement` multiplications for each element of its result.
bool isQuickToFold(const Call &call, double perElement);

} // namespace skerry::reference
