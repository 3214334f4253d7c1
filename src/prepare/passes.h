// Passes that turn what a framework saved into plain dataflow. passes.td describes them.
#pragma once

#include "dialects/tf/ops.h"

#include "mlir/Pass/Pass.h"

namespace skerry::prepare {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "prepare/passes.h.inc"

} // namespace skerry::prepare
