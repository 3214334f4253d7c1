// Lifts variable reads and writes out of clusters, calls and control flow, so that the code that
// XLA compiles works on values only.
#pragma once

#include "analysis/call_sites.h"
#include "backends/xla/resources/alias_check.h"

namespace skerry::xla {

/// Moves the reads and writes of variables outwards, so that calls, branches, loops and clusters
/// take and give values instead of handles. A variable that any other op uses stays as it is.
/// One that is written, and that such an op may reach through several handles, is an error.
class ResourceLifter {
public:
  explicit ResourceLifter(ModuleOp module);

  /// Leaves the reads and writes in the block of `function`.
  LogicalResult liftWithin(FuncOp function);

  /// Leaves the reads in front of `cluster`, and the writes behind it. A cluster is compiled, so
  /// its variables count as initialized, and its copies of values go.
  LogicalResult liftOutOf(Operation *cluster);

  /// Fails unless the handles that the block of `function` uses can each be a value of its own.
  LogicalResult checkDistinctVariables(FuncOp function);

private:
  /// The functions of one op, after they were changed to take and give values.
  struct Lifted {
    SmallVector<FuncOp, 2> functions;
    SmallVector<VariableUse> arguments; // opaque for those that stay as they were
  };

  LogicalResult liftBlock(Block &block);
  LogicalResult liftRegions(Operation *op);
  LogicalResult liftCallee(FuncOp function);

  // These are in lift_calls.cpp.
  LogicalResult liftCall(Operation *op, ArrayRef<CallSite> sites);
  FailureOr<Lifted> liftFunctions(Operation *op, ArrayRef<CallSite> sites);
  LogicalResult passValuesIfDistinct(const CallSite &site, ArrayRef<VariableUse> arguments);
  FuncOp claim(Operation *op, FuncOp function, unsigned ownReferences);
  void countReferences(Operation *scope, int change);

  SymbolTableCollection symbols;
  AliasCheck moduleAliases;
  AliasCheck *aliases = &moduleAliases;  // for the function at hand
  DenseMap<Operation *, int> references; // how often each function is named
  DenseMap<Operation *, Lifted> liftedCallees;
  DenseSet<Operation *> active, visited;
  bool isCompiled = false;
  unsigned depth = 0; // of calls
};

} // namespace skerry::xla
