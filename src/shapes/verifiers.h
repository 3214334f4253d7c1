// The checks of ops that need shape rules.
#pragma once

#include "dialects/table/table_op.h"

namespace skerry {

/// Makes the shape rules part of the verifiers of the `tf` ops whose shapes TensorFlow checks.
void registerShapeVerifiers(DialectRegistry &registry);

/// Checks the types, shapes and constants of `op`, if it is a `tfl` op. This is no part of its
/// verifier, since the runtime recomputes shapes, and so a valid file may record stale ones.
Error checkLiteOp(TableOp op);

} // namespace skerry
