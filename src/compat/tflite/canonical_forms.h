// The canonicalization patterns of the `tfl` dialect.
#pragma once

#include "dialects/ir.h"

namespace skerry::compat {

/// Makes `-canonicalize` simplify `tfl` ops.
void registerLiteCanonicalForms(DialectRegistry &registry);

} // namespace skerry::compat
