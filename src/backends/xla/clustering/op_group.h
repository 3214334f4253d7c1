// Dependency queries on a group of ops, for the passes that move ops together into a cluster.
#pragma once

#include "analysis/side_effects.h"

namespace skerry::xla {

/// The values that `ops` and the ops in them use, and that other ops define.
llvm::SetVector<Value> findInputs(ArrayRef<Operation *> ops);

/// Some ops of one block. Tells which other ops cannot change places with them, in a time that does
/// not grow with the group.
class OpGroup {
public:
  /// `effects` may be older than the launches, clusters and branches that have been put around ops.
  explicit OpGroup(const SideEffects &effects) : effects(&effects) {}

  void insert(Operation *op);
  bool contains(Operation *op) const { return members.contains(op); }

  /// Whether `op` or an op in it uses a result of the group.
  bool feeds(Operation *op) const;

  /// Whether the group uses a result of `op`.
  bool uses(Operation *op) const { return sources.contains(op); }

  /// Whether the order of their effects matters.
  bool conflictsWith(Operation *op) const;

  bool mustPrecede(Operation *later) const { return feeds(later) || conflictsWith(later); }
  bool mustFollow(Operation *earlier) const { return uses(earlier) || conflictsWith(earlier); }

private:
  SmallVector<Access> accessesOf(Operation *op) const;

  const SideEffects *effects;
  DenseSet<Operation *> members, sources;
  DenseMap<ResourceId, Access> accesses; // the strongest to each resource
  std::optional<Access> strongest;       // of all that an unknown resource may stand for
};

/// Splits `members`, which are in one block, into as few runs as their dependencies allow. The ops
/// that depend on a run move behind it, so that it can become one op where its last one is.
SmallVector<SmallVector<Operation *>> gatherRuns(SmallVector<Operation *> members,
                                                 const SideEffects &effects);

} // namespace skerry::xla
