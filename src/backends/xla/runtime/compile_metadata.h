// What the compiler on the device is told about a cluster, besides its code.
#pragma once

#include "backends/xla/devices/placement.h"
#include "backends/xla/devices/sharding.h"
#include "dialects/tf_device/ops.h"

namespace skerry::xla {

/// On an argument of a cluster's function that has the same value in all replicas.
constexpr llvm::StringLiteral kSameAcrossReplicas = "mhlo.is_same_data_across_replicas";

/// On a `tf_device.cluster_func`: the operands whose first size is only a bound.
constexpr llvm::StringLiteral kBoundedOperands = "_dynamic_arg_index";

/// A sharding for each operand and result of a cluster.
struct Shardings {
  SmallVector<Sharding, 0> inputs, outputs;
};

Expected<Shardings> readShardings(tf_device::ClusterFuncOp cluster, int64_t cores);

Expected<proto::CompileMetadata> describeCluster(tf_device::ClusterFuncOp cluster, FuncOp function,
                                                 const Placement &placement,
                                                 const Shardings &shardings);

/// Changes the metadata of a `_TPUCompileMlir`. Fails if that is malformed.
LogicalResult editMetadata(Operation *compile, function_ref<void(proto::CompileMetadata &)> edit);

/// The `_TPUCompileMlir` whose program `execute` runs, if that is alone in a launch; else null.
Operation *findCompile(Operation *execute);

/// The argument that each operand of such an `execute` stands for. A core only gets those that it
/// has a share of.
SmallVector<proto::CompileMetadata::Arg *> findArguments(Operation *execute,
                                                         proto::CompileMetadata &metadata);

} // namespace skerry::xla
