// The formulas that users of `tf-decompose-ops` expect, where src/decompose has another one, or
// none because the op is in the core.
#pragma once

#include "decompose/formulas.h"

namespace skerry::compat {

void addElementwiseFormulas(RuleSet &rules);
void addImageFormulas(RuleSet &rules);
void addMovementFormulas(RuleSet &rules);
void addSoftmaxFormulas(RuleSet &rules);

} // namespace skerry::compat
