// The checks of `tf` ops that need no shape rule. Those that do are in src/shapes.
#pragma once

#include "dialects/table/hooks.h"
#include "dialects/tf/ops.h"

namespace skerry::tf {

void addVerifiers(MLIRContext *context);

void addCalleeVerifiers(Verifiers &verifiers);
void addXlaVerifiers(Verifiers &verifiers);

/// The number of elements of `value`, if its type or its constant tells.
std::optional<int64_t> findElementCount(Value value);

} // namespace skerry::tf
