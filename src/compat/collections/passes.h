// Passes that turn stacks, arrays and lists into tensors of a fixed size. passes.td describes them.
#pragma once

#include "dialects/tf/ops.h"

#include "mlir/Pass/Pass.h"

namespace skerry::compat {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compat/collections/passes.h.inc"

} // namespace skerry::compat
