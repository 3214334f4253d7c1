// Turns the replicated inputs and outputs around a TPU cluster into a `tf_device.replicate`.
#pragma once

#include "dialects/tf_device/ops.h"

namespace skerry::xla {

/// Puts `cluster` into a `tf_device.replicate`, which takes the place of the `TPUReplicatedInput`s
/// and `TPUReplicatedOutput`s around it.
LogicalResult replicateCluster(tf_device::ClusterOp cluster, int64_t replicas, int64_t cores);

/// Removes the `TPUReplicatedInput`s and `TPUReplicatedOutput`s that are unused or have one
/// replica.
void removeReplicationMarkers(FuncOp function);

} // namespace skerry::xla
