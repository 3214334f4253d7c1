// Derives the dependencies between the ops of a block from the resources that they read and write.
#pragma once

#include "analysis/resource_aliases.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

namespace skerry {

/// A read or a write of one resource.
struct Access {
  ResourceId resource;
  bool isWrite;
  bool isIsolated = false; // `kUnknownResource` never stands for this resource

  bool conflictsWith(const Access &other) const;
};

/// Marks the ops that replicas and parallel regions have left in a graph: "r0:1,p2:0" is in branch
/// 1 of the group r0, and in branch 0 of the group p2. Branches do not wait for each other.
constexpr llvm::StringLiteral kParallelIds = "_parallel_execution_ids";

/// Pairs of a group and a branch.
using ParallelIds = SmallVector<std::pair<StringRef, StringRef>, 2>;

/// The ids of `op`, or of the op that it wraps; nothing if they are malformed.
std::optional<ParallelIds> findParallelIds(Operation *op);

/// Takes the accesses of a block's ops in their order, and tells which earlier ops each has to wait
/// for. It leaves out those that the others wait for already.
class AccessOrder {
public:
  using Ops = llvm::SmallSetVector<Operation *, 4>;

  /// `accesses` are by ascending resource.
  Ops add(Operation *op, ArrayRef<Access> accesses);

private:
  struct History {
    SmallVector<Operation *, 1> writes, reads; // the last write, and the reads since
    size_t unknownReadsBefore = 0;             // how many the last write waits for
  };

  struct State {
    SmallVector<Operation *, 1> barriers; // the last write to an unknown resource
    SmallVector<Operation *> unknownReads;
    size_t awaitedUnknownReads = 0;
    llvm::MapVector<ResourceId, History> known, isolated; // the first only since the barrier

    void add(Operation *op, const Access &access, Ops &awaited);
    void collectLast(Ops &last) const;
  };

  struct Group {
    StringRef name, branch;
    State before;
    llvm::MapVector<StringRef, State> otherBranches;
  };

  void enter(const ParallelIds &ids);
  void joinInnermost();

  State state;
  SmallVector<Group, 0> groups;
};

} // namespace skerry
