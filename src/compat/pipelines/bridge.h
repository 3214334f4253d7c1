// The pipelines of the XLA bridge: clustering, then lowering to the runtime's ops.
#pragma once

#include "dialects/ir.h"

#include <mlir/Pass/PassManager.h>

namespace skerry {

/// Turn the ops that ask for a TPU, or for XLA on a CPU or GPU, into `tf_device.cluster_func`s.
void addTpuClusteringPasses(OpPassManager &passes);
void addXlaClusteringPasses(OpPassManager &passes);

/// Replace those by the ops that compile and run them.
void addTpuRuntimePasses(OpPassManager &passes);
void addXlaRuntimePasses(OpPassManager &passes);

/// Registers these, and `--skerry-tpu-bridge` and `--skerry-xla-bridge`, which go the whole way
/// from an imported graph to one that can be exported.
void registerBridgePipelines();

} // namespace skerry
