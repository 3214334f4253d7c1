// The pipelines that turn functions back into `tf_executor` graphs, ready for export.
#pragma once

#include "dialects/ir.h"

#include "mlir/Pass/PassManager.h"

namespace skerry {

/// Turn functions with `tf_device` ops into graphs of one op per island. The first keeps control
/// edges that the functions' own graphs have; the second derives all from the ops' effects.
void addToExecutorV1Passes(OpPassManager &passes);
void addToExecutorV2Passes(OpPassManager &passes);

/// Registers `--tf-dialect-to-executor-v1` and `--tf-dialect-to-executor-v2`.
void registerExecutorPipelines();

} // namespace skerry
