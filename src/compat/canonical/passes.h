// Passes that bring `tf` ops into canonical forms. passes.td describes them.
#pragma once

#include "dialects/tf/ops.h"

#include "mlir/Pass/Pass.h"

namespace skerry::compat {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compat/canonical/passes.h.inc"

} // namespace skerry::compat
