// The attributes by which a graph asks for compilation and replication.
#pragma once

#include "dialects/ir.h"

namespace skerry::tf_device {

/// The name of the cluster that an op belongs to. It comes with a `kCompileDeviceType`.
constexpr llvm::StringLiteral kReplicationInfo = "_replication_info";

/// "CPU", "GPU" or "TPU", or empty for wherever the op is placed.
constexpr llvm::StringLiteral kCompileDeviceType = "_xla_compile_device_type";

/// How a GraphDef spells those two.
constexpr llvm::StringLiteral kTpuReplicate = "_tpu_replicate";
constexpr llvm::StringLiteral kMustCompile = "_XlaMustCompile";

/// On an op of a cluster that runs on the host.
constexpr llvm::StringLiteral kOutsideCompilation = "_xla_outside_compilation";

/// On a `TPUCompilationResult`: the name of its cluster.
constexpr llvm::StringLiteral kCompilationStatus = "_tpu_compilation_status";

/// On a cluster.
constexpr llvm::StringLiteral kCoresPerReplica = "num_cores_per_replica";
constexpr llvm::StringLiteral kUseSpmd = "use_spmd_for_xla_partitioning";

/// On a cluster: what to call the function that it becomes.
constexpr llvm::StringLiteral kOutlinedName = "_cluster_outlined_function_name";

/// On a replicate: the arguments that are variables with equal contents in all replicas.
constexpr llvm::StringLiteral kMirroredVariables = "_mirrored_variable_indices";

/// How an op's result is spread over the cores of a replica.
constexpr llvm::StringLiteral kXlaSharding = "_XlaSharding";

/// The string attribute `name`; empty if there is none.
StringRef findString(Operation *op, StringRef name);

/// Whether the attribute `name` is there and true.
bool isSet(Operation *op, StringRef name);

/// The attribute `name`, if it is a list of integers.
std::optional<Ints> findIntList(Operation *op, StringRef name);

/// Checks the values of `kReplicationInfo` and `kCompileDeviceType`, and that the first has the
/// second beside it.
LogicalResult verifyCompileAttributes(Operation *op);

} // namespace skerry::tf_device
