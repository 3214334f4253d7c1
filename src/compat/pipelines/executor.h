// The pipelines that turn functions back into `tf_executor` graphs, ready for export.
#pragma once

#include "dialects/ir.h"

#include "mlir/Pass/PassManager.h"

namespace skerry {

/// Turns functions with `tf_device` ops into graphs of one op per island, and derives all control
/// edges from the ops' effects.
void addToExecutorV2Passes(OpPassManager &passes);

/// Registers `--tf-dialect-to-executor-v1` and `--tf-dialect-to-executor-v2`.
void registerExecutorPipelines();

} // namespace skerry
