// Passes that prepare the variables, shardings and embeddings of TPU clusters.
#pragma once

#include "dialects/tf/ops.h"

#include "mlir/Pass/Pass.h"

namespace skerry::tpu {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "passes/tpu/passes.h.inc"

} // namespace skerry::tpu
