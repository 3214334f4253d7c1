// Removes the attributes that become redundant once an op is inside a cluster.
#pragma once

#include "dialects/tf_device/ops.h"

namespace skerry::xla {

/// Removes from the ops of `cluster` what the cluster now says for them: its name and their device.
void removeMembershipAttributes(tf_device::ClusterOp cluster);

} // namespace skerry::xla
