// Passes that cluster ops for a TPU or for XLA, and lower the clusters to runtime ops. passes.td
// describes them.
#pragma once

#include "dialects/mhlo/attributes.h"
#include "dialects/tf/ops.h"
#include "dialects/tf_device/ops.h"

#include "mlir/Pass/Pass.h"

namespace skerry::xla {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "backends/xla/passes.h.inc"

} // namespace skerry::xla
