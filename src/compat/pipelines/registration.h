// What the drop-in tools know beyond `convert`.
#pragma once

#include "dialects/ir.h"

namespace skerry {

/// Makes `-canonicalize` simplify `tf` and `tfl` ops.
void registerCanonicalization(DialectRegistry &registry);

/// Gives every pass and stage its command-line flag.
void registerPasses();

} // namespace skerry
