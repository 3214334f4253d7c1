// Replaces a TPU cluster by the ops that execute its compiled programs.
#pragma once

#include "backends/xla/runtime/compile_metadata.h"

namespace skerry::xla {

/// Replaces `cluster` by a `TPUExecute` for each core, which runs that core's one of `programs` on
/// its one of `devices`. Several run in a `tf_device.parallel_execute`, together with the other
/// regions of the one that `cluster` is in.
LogicalResult replaceByExecution(tf_device::ClusterFuncOp cluster, const Shardings &shardings,
                                 ValueRange programs, ArrayRef<std::string> devices);

} // namespace skerry::xla
