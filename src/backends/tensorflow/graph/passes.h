// Passes that turn prepared IR into graphs that TensorFlow runs. passes.td describes them.
#pragma once

#include "dialects/tf/ops.h"

#include "mlir/Pass/Pass.h"

namespace skerry::tensorflow {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "backends/tensorflow/graph/passes.h.inc"

} // namespace skerry::tensorflow
