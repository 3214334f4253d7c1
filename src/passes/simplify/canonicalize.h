#pragma once

#include "dialects/ir.h"

namespace skerry::simplify {

/// Makes `--canonicalize` simplify `tf` ops.
void registerCanonicalForms(DialectRegistry &registry);

} // namespace skerry::simplify
