// Passes from `tf` IR to `tf` IR. passes.td describes them.
#pragma once

#include "dialects/tf/ops.h"

#include "mlir/Pass/Pass.h"

namespace skerry::graph {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "passes/graph/passes.h.inc"

} // namespace skerry::graph
