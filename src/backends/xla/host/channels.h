// Splits a cluster into its device and host parts, which exchange values by sends and receives.
#pragma once

#include "dialects/tf_device/ops.h"

namespace skerry::xla {

/// The host's end of the transfers to and from one compiled program.
struct HostEnd {
  Value programKey;
  Value ordinal;        // of the device, if it differs between replicas
  int64_t fixedOrdinal; // otherwise
  StringRef deviceType;

  ValueRange receive(OpBuilder &builder, Location location, TypeRange types,
                     const Twine &key) const;
  void send(OpBuilder &builder, Location location, ValueRange values, const Twine &key) const;
};

/// Moves the marked ops of a cluster to the host, and connects the two sides.
class HostSplitter {
public:
  /// If `coresToMap` is not 0, each of so many cores gives the host its own shard of each value.
  HostSplitter(tf_device::ClusterOp cluster, HostEnd end, int64_t coresToMap)
      : cluster(cluster), end(end), coresToMap(coresToMap) {}

  /// Moves the ops in front of the terminator of `host`. What the cluster returns is left to the
  /// caller.
  LogicalResult split(Block &host);

private:
  LogicalResult mirrorControlFlow(Operation *op);
  LogicalResult moveOps(Block &device, Block &host);
  LogicalResult moveGroup(ArrayRef<Operation *> group, Block &host);
  FailureOr<SmallVector<Value>> callHost(ArrayRef<Operation *> group, ValueRange inputs,
                                         ValueRange outputs, NamedAttrList attrs);

  bool isOnDevice(Operation *op);
  bool isOnDevice(Value value);
  bool needsOnDevice(Operation *user);

  tf_device::ClusterOp cluster;
  HostEnd end;
  int64_t coresToMap;
  unsigned channels = 0;
};

} // namespace skerry::xla
