// Passes that bring `tf` IR into the core, and check that it is there. passes.td describes them.
#pragma once

#include "dialects/tf/ops.h"

#include "mlir/Pass/Pass.h"

namespace skerry::decompose {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "decompose/passes.h.inc"

} // namespace skerry::decompose
