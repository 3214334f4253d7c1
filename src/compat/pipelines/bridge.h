// The pipelines of the XLA bridge: clustering, then lowering to the runtime's ops.
#pragma once

namespace skerry {

/// Registers each step, and `--skerry-tpu-bridge` and `--skerry-xla-bridge`, which go the whole way
/// from an imported graph to one that can be exported.
void registerBridgePipelines();

} // namespace skerry
