// The names of devices, and where ops and values are placed.
#pragma once

#include "dialects/ir.h"

namespace skerry::tf_device {

/// The parts of "/job:worker/replica:0/task:1/device:TPU:0". Any may be left out.
struct DeviceName {
  StringRef job;
  std::optional<int64_t> replica, task;
  StringRef type; // "CPU", "TPU", "TPU_SYSTEM", "COMPOSITE", ...
  std::optional<int64_t> id;

  /// Also reads the older "/cpu:0". The result is a view of `text`.
  static std::optional<DeviceName> parse(StringRef text);

  std::string str() const;

  /// The job, replica and task alone.
  DeviceName host() const { return {job, replica, task}; }

  /// The first CPU of the same host.
  DeviceName hostCpu() const { return {job, replica, task, "CPU", 0}; }

  bool operator==(const DeviceName &) const = default;
};

/// The `type` of the device `name`; empty if it has none or is malformed.
StringRef deviceTypeOf(StringRef name);

/// The `device` attribute; empty if there is none.
StringRef deviceOf(Operation *op);

/// The device of the op that defines `value`, or the `tf.device` of a function's argument.
StringRef deviceOf(Value value);

void setDevice(Operation *op, StringRef device);

/// The devices that the module's `tf.devices` lists.
Expected<SmallVector<DeviceName>> listDevices(ModuleOp module);

/// In a `tf_device.replicate`, these stand for each replica's own core and for that core's host.
std::string coreAlias(int64_t core);
std::string hostAlias(int64_t core);

/// The core of "/device:TPU_REPLICATED_CORE:1", which is how a graph places an op of a cluster.
std::optional<int64_t> findLogicalCore(StringRef device);

} // namespace skerry::tf_device
