// Passes between the forms of control flow: executor graphs, functions, regions and blocks.
#pragma once

#include "dialects/tf/ops.h"

#include "mlir/Pass/Pass.h"

namespace skerry::control {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "passes/control/passes.h.inc"

} // namespace skerry::control
