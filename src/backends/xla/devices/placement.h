// Assigns the replicas and logical cores of a TPU cluster to physical devices.
#pragma once

#include "dialects/tf_device/device_name.h"

namespace skerry::xla {

/// A TPU core.
struct Core {
  tf_device::DeviceName device;
  int64_t number; // among the cores of all hosts
};

/// The devices on which a TPU cluster is compiled and run.
struct Placement {
  std::string compiler;
  SmallVector<SmallVector<Core>> replicas; // each with its logical cores
  bool isExplicit = false;                 // whether the cluster has a `device_assignment`

  int64_t coresPerReplica() const { return std::ssize(replicas.front()); }
};

/// The `num_cores_per_replica` of `cluster`.
Expected<int64_t> countCores(Operation *cluster);

/// The TPUs of each host that has any, in the order of the hosts' tasks.
Expected<SmallVector<SmallVector<Core>>> listTpus(ModuleOp module);

/// Matches the `topology` and `device_assignment` of `cluster` with the module's devices.
Expected<Placement> placeCluster(Operation *cluster);

/// Where the ops of `cluster` that are not compiled run: on the host of its logical core `core`.
Expected<std::string> findHost(Operation *cluster, int64_t core = 0);

} // namespace skerry::xla
