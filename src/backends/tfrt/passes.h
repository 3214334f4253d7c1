// Passes that prepare a model for TensorFlow's serving runtime. passes.td describes them.
#pragma once

#include "dialects/tf/ops.h"

#include "mlir/Pass/Pass.h"

namespace skerry::tfrt {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "backends/tfrt/passes.h.inc"

} // namespace skerry::tfrt
