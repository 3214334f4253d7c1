// Passes that prepare a model for TensorFlow's serving runtime.
#pragma once

#include "dialects/tf/ops.h"

#include "mlir/Pass/Pass.h"

namespace skerry::serving {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "passes/serving/passes.h.inc"

} // namespace skerry::serving
