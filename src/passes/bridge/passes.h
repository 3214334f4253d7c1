// Passes that cluster ops for an accelerator, and lower the clusters to its runtime ops.
#pragma once

#include "dialects/mhlo/attributes.h"
#include "dialects/tf/ops.h"
#include "dialects/tf_device/ops.h"

#include "mlir/Pass/Pass.h"

namespace skerry::bridge {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "passes/bridge/passes.h.inc"

} // namespace skerry::bridge
