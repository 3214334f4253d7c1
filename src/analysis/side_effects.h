// Side-effect analysis: which ops must keep their order because they access the same resources.
#pragma once

#include "analysis/access_order.h"
#include "analysis/op_effects.h"

namespace skerry {

/// The order that effects impose on the ops of each block. A yield of an island and the fetch of a
/// graph wait for all before them.
///
/// The answers are about the IR as it was at construction. They depend on the bodies of callees, so
/// this belongs in passes on modules.
class SideEffects {
public:
  /// Analyses all blocks below `root`.
  explicit SideEffects(Operation *root);

  /// The ops of its block that `op` directly waits for, and that directly wait for it, in order.
  ArrayRef<Operation *> predecessorsOf(Operation *op) const { return nodeOf(op).predecessors; }
  ArrayRef<Operation *> successorsOf(Operation *op) const { return nodeOf(op).successors; }

  /// The ops with effects in `block` that no other waits for.
  SmallVector<Operation *> sinksOf(Block &block) const;

  /// What `op` accesses, also in its regions and callees, by ascending resource.
  ArrayRef<Access> accessesOf(Operation *op) const { return nodeOf(op).accesses; }

  /// Whether the order of the two matters.
  bool conflict(Operation *left, Operation *right) const;

  ResourceAliases &getAliases() { return aliases; }

private:
  using Accesses = SmallVector<Access, 1>;

  struct Node {
    Accesses accesses;
    SmallVector<Operation *, 1> predecessors, successors;
  };

  /// What a function does, as its callers see it.
  struct Summary {
    Accesses accesses; // other than through its arguments
    bool usesArguments = false;
    bool hasLocalEffects = false;
  };

  const Node &nodeOf(Operation *op) const;
  void analyse(Block &block);
  Accesses findAccesses(Operation *op);
  Summary describe(Operation *op);
  Summary summaryOf(FuncOp callee);
  Summary summarize(FuncOp function);
  void addOperands(Operation *op, Accesses &accesses);

  ResourceAliases aliases;
  SymbolTableCollection symbols;
  DenseMap<Operation *, Node> nodes;
  DenseMap<Operation *, Summary> summaries;
  DenseSet<Operation *> summarized;
};

} // namespace skerry
