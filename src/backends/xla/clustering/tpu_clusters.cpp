// Gathers the ops of each TPU computation into a `tf_device.cluster`, and replicates it.
#include "backends/xla/clustering/cleanup.h"
#include "backends/xla/clustering/op_group.h"
#include "backends/xla/passes.h"
#include "backends/xla/replication/replicate_cluster.h"
#include "dialects/tf_device/attributes.h"
#include "dialects/tf_device/regions.h"
#include "support/text.h"

#include <llvm/ADT/ScopeExit.h>

namespace skerry::xla {

#define GEN_PASS_DEF_TPUCLUSTERFORMATION
#include "backends/xla/passes.h.inc"

namespace {

using namespace tf;
using namespace tf_device;

/// The members of a cluster, and the ops between them that are tied to earlier ones in some order.
struct Dependents {
  OpGroup byValue, atAll;
};

template <typename Ops>
Dependents findDependents(const Ops &span, const OpGroup &members, const SideEffects &effects,
                          bool (OpGroup::*passesValue)(Operation *) const) {
  Dependents found{OpGroup(effects), OpGroup(effects)};
  for (Operation &op : span) {
    if (members.contains(&op) || (found.byValue.*passesValue)(&op))
      found.byValue.insert(&op);
    if (members.contains(&op) || (found.atAll.*passesValue)(&op) || found.atAll.conflictsWith(&op))
      found.atAll.insert(&op);
  }
  return found;
}

/// Moves the ops that depend on `ops` behind the last of them.
LogicalResult makeRoom(ArrayRef<Operation *> ops, const SideEffects &effects) {
  OpGroup members(effects);
  for (Operation *op : ops)
    members.insert(op);
  auto span = llvm::make_range(ops.front()->getIterator(), std::next(ops.back()->getIterator()));
  Dependents followers = findDependents(span, members, effects, &OpGroup::feeds);
  Dependents leaders = findDependents(llvm::reverse(span), members, effects, &OpGroup::uses);

  SmallVector<Operation *> moved;
  for (Operation *op : llvm::make_pointer_range(span)) {
    if (members.contains(op) || !followers.atAll.contains(op))
      continue;
    if (leaders.atAll.contains(op))
      emitWarning(op->getLoc(),
                  "the op has to run both after and before ops of a TPU cluster, which runs "
                  "as a whole\nIf that order matters, move the op into the cluster.");
    if (followers.byValue.contains(op) && leaders.byValue.contains(op))
      return op->emitOpError("takes a value from a TPU cluster that needs its result\n"
                             "Move it into the cluster, under tf.tpu.outside_compilation.");
    if (followers.byValue.contains(op) || !leaders.atAll.contains(op))
      moved.push_back(op);
  }
  for (Operation *op : llvm::reverse(moved))
    op->moveAfter(ops.back());
  return success();
}

LogicalResult formCluster(SmallVector<Operation *> ops, TPUReplicateMetadataOp metadata,
                          const SideEffects &effects) {
  // Forming an earlier cluster may have moved some of them.
  llvm::sort(ops, [](Operation *left, Operation *right) { return left->isBeforeInBlock(right); });
  if (failed(makeRoom(ops, effects)))
    return failure();
  OpBuilder builder(ops.back());
  ClusterOp cluster = wrapInCluster(builder, ops);
  removeMembershipAttributes(cluster);

  NamedAttrList attrs(metadata->getDiscardableAttrDictionary());
  for (auto [slot, attr] : llvm::enumerate(metadata.getSpec().attrs))
    if (Attribute value = metadata.getAttrOrDefault(slot))
      attrs.set(attr.name, value);
  attrs.set(kCompileDeviceType, builder.getStringAttr("TPU"));
  attrs.erase("name");
  attrs.erase("num_replicas");
  cluster->setDiscardableAttrs(attrs);

  if (metadata.getNumReplicas() < 1)
    return cluster.emitOpError(
        "has no replicas\nSet 'num_replicas' of its TPUReplicateMetadata to at least 1.");
  return replicateCluster(cluster, metadata.getNumReplicas(), metadata.getNumCoresPerReplica());
}

/// The ops of a block that name a cluster.
struct Marked {
  llvm::MapVector<StringRef, SmallVector<Operation *>> members;
  DenseMap<StringRef, TPUReplicateMetadataOp> metadata;
};

FailureOr<Marked> collect(Block &block) {
  Marked marked;
  StringRef deviceType;
  for (Operation &op : block) {
    StringRef name = findString(&op, kReplicationInfo);
    if (auto metadata = dyn_cast<TPUReplicateMetadataOp>(op)) {
      if (name.empty() || !marked.metadata.try_emplace(name, metadata).second)
        return op.emitOpError(
            "does not name a cluster of its own\nGive it a unique '_tpu_replicate'.");
      continue;
    }
    if (failed(verifyCompileAttributes(&op)))
      return failure();
    if (name.empty() || isa<ClusterOp, ClusterFuncOp>(op))
      continue;
    StringRef type = findString(&op, kCompileDeviceType);
    if (!marked.members.empty() && type != deviceType)
      return emitError(
          block.getParentOp()->getLoc(),
          formatted(
              "ops of one block ask for both {0} and {1}\nCompile them in separate functions.",
              quote(deviceType), quote(type)));
    deviceType = type;
    marked.members[name].push_back(&op);
  }
  return marked;
}

LogicalResult formClusters(Block &block, const SideEffects &effects) {
  FailureOr<Marked> marked = collect(block);
  if (failed(marked) || marked->metadata.empty())
    return marked;
  for (auto &[name, metadata] : marked->metadata)
    metadata->remove();
  auto eraseMetadata = llvm::scope_exit([&] {
    for (auto &[name, metadata] : marked->metadata)
      metadata->erase();
  });

  for (auto &[name, ops] : marked->members) {
    // A constant ties nothing together: each cluster that uses it gets a copy later.
    llvm::erase_if(ops, [](Operation *op) {
      return isa<ConstOp>(op) && op->removeAttr(kReplicationInfo) &&
             op->removeAttr(kCompileDeviceType);
    });
    TPUReplicateMetadataOp metadata = marked->metadata.lookup(name);
    if (!metadata)
      emitWarning(block.getParentOp()->getLoc(),
                  formatted("the cluster {0} has no TPUReplicateMetadata, and stays uncompiled\n"
                            "Keep that op when pruning the graph.",
                            quote(name)));
    else if (!ops.empty() && failed(formCluster(ops, metadata, effects)))
      return failure();
  }
  return success();
}

struct TpuClusterFormation : impl::TpuClusterFormationBase<TpuClusterFormation> {
  using Base::Base;

  void runOnOperation() override {
    SideEffects effects(getOperation());
    for (FuncOp function : getOperation().getOps<FuncOp>()) {
      WalkResult walked = function->walk<WalkOrder::PreOrder>(
          [&](Block *block) { return WalkResult(formClusters(*block, effects)); });
      if (walked.wasInterrupted())
        return signalPassFailure();
      removeReplicationMarkers(function);
    }
  }
};

} // namespace

} // namespace skerry::xla
