// Passes from `tf` IR to `tfl` IR. passes.td describes them.
#pragma once

#include "dialects/tf/ops.h"
#include "dialects/tfl/ops.h"

#include "mlir/Pass/Pass.h"

namespace skerry::legalize {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "backends/tflite/legalize/passes.h.inc"

} // namespace skerry::legalize
