// Moving ops into and out of the regions of `tf_device` ops, and changing what those return.
#pragma once

#include "dialects/tf_device/ops.h"

namespace skerry::tf_device {

/// The block of a launch, a cluster or a replicate.
inline Block &blockOf(Operation *op) { return op->getRegion(0).front(); }

/// The one op that `launch` holds, if the launch returns exactly its results; else null.
Operation *findWrappedOp(LaunchOp launch);

/// Moves `ops`, which are in their order, into a new launch at the builder's position. It returns
/// those of their results that other ops use.
LaunchOp wrapInLaunch(OpBuilder &builder, ArrayRef<Operation *> ops, StringRef device);

/// The same for a cluster.
ClusterOp wrapInCluster(OpBuilder &builder, ArrayRef<Operation *> ops);

/// Puts a launch in the place of `op`, which holds it and returns all its results.
LaunchOp wrapInLaunch(Operation *op, StringRef device);

/// Replaces a launch or a cluster by its ops.
void inlineBody(Operation *op);

/// The value inside a launch, a cluster or a parallel_execute that becomes `result`.
OpOperand &returnedAs(OpResult result);

/// The other way round: the result that the operand of a `tf_device.return` becomes.
OpResult resultOf(OpOperand &returned);

/// The results of a launch or a cluster, each with the value inside that becomes it.
inline auto resultsWithSources(Operation *op) {
  return llvm::zip(op->getResults(), blockOf(op).back().getOperands());
}

/// The one op that uses `value`, seen through the launches and parallel_executes that return it;
/// null if there are none or several.
Operation *findOnlyUser(Value value);

/// Makes a launch or a cluster return `values` too. Returns the op that takes its place.
Operation *appendResults(Operation *op, ValueRange values);

/// Removes the `unused` results of a launch, a cluster or a parallel_execute. Returns the op that
/// takes its place.
Operation *eraseResults(Operation *op, const llvm::BitVector &unused);

/// Runs `ops` side by side: each moves into a region of its own, which returns all its results.
/// Their users then use the new op.
ParallelExecuteOp wrapInParallelExecute(OpBuilder &builder, ArrayRef<Operation *> ops);

/// An argument of a replicate: a value for each replica, or a packed one that stands for all.
struct ReplicatedInput {
  SmallVector<Value> values;
  Type type;
};

/// A replicate with an empty block, whose arguments are the `replicated` inputs and then the
/// `packed` ones. Each of `results` gives `replicas` results in a row.
ReplicateOp createReplicate(OpBuilder &builder, Location location, int64_t replicas,
                            ArrayRef<ReplicatedInput> replicated, ValueRange packed,
                            TypeRange results);

/// Gives `replicate` more arguments, after its other replicated ones, and returns them.
ValueRange appendReplicatedInputs(ReplicateOp replicate, ArrayRef<ReplicatedInput> inputs);

/// The arguments of `replicate` that are variables with equal contents in all replicas.
DenseSet<Value> findMirroredVariables(ReplicateOp replicate);

/// The replicate that `value` is an argument of, or null.
ReplicateOp findReplicateOf(Value value);

/// What the alias `device` stands for in each replica; null if it is no alias of `replicate`.
ArrayAttr findAliasedDevices(ReplicateOp replicate, StringRef device);

} // namespace skerry::tf_device
