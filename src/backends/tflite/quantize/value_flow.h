// Which float values of a `tfl` module are computed from which, across calls, loops and variables.
#pragma once

#include "dialects/ir.h"

#include "llvm/ADT/SetVector.h"

namespace skerry::quantize {

using Values = llvm::SetVector<Value>;

class ValueFlow {
public:
  /// Whether a search goes on through an op that computes its results from its operands.
  using Filter = function_ref<bool(Operation *)>;

  explicit ValueFlow(ModuleOp module);

  /// `starts`, and the floats that are computed from them.
  Values findDependents(ArrayRef<Value> starts, Filter passes) const;

  /// `ends`, and the floats that they are computed from.
  Values findSources(ArrayRef<Value> ends, Filter passes) const;

  /// The groups of floats that are computed from each other, from one iteration of a loop to the
  /// next or through a variable.
  std::vector<SmallVector<Value>> findCycles(Filter passes) const;

private:
  struct Edge {
    Value other;
    Operation *op; // null where the value is only handed on
  };
  using Edges = DenseMap<Value, SmallVector<Edge, 2>>;

  static Values search(const Edges &edges, ArrayRef<Value> starts, Filter passes);
  void connect(Value from, Value to, Operation *op = nullptr);
  void handOn(ValueRange from, ValueRange to);
  void addLoop(Operation *loop);

  Edges forward, backward;
  SmallVector<Value> carried; // by loops and variables; each cycle has one
};

} // namespace skerry::quantize
