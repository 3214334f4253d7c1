// The checks of `tf` ops that a row cannot state. Those that need a shape rule are in src/shapes.
#pragma once

#include "dialects/table/hooks.h"
#include "dialects/tf/ops.h"

namespace skerry::tf {

/// Makes the constraints of `table` part of their ops' verifiers.
void enforceConstraints(MLIRContext *context, ArrayRef<Constraint> table);

void addVerifiers(MLIRContext *context);

void addCalleeVerifiers(Verifiers &verifiers);
void addXlaVerifiers(Verifiers &verifiers);

/// The number of elements of `value`, if its type or its constant tells.
std::optional<int64_t> findElementCount(Value value);

} // namespace skerry::tf
