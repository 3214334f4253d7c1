// Passes on the islands and control edges of executor graphs. passes.td describes them.
#pragma once

#include "dialects/tf/ops.h"

#include "mlir/Pass/Pass.h"

namespace skerry::compat {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compat/islands/passes.h.inc"

} // namespace skerry::compat
