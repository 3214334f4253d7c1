// Passes on devices, datasets and other parts of a graph. passes.td describes them.
#pragma once

#include "dialects/tf/ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Pass/Pass.h"

namespace skerry::compat {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compat/graph/passes.h.inc"

} // namespace skerry::compat
