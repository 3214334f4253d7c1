// Which tensors a model can be expected to leave empty while it runs.
#pragma once

#include "dialects/ir.h"

namespace skerry::optimize {

/// A size that depends on data, such as a number of detections, may be 0. So may a dynamic size of
/// an input, unless the function has layers with weights: the runtime cannot run most of those on
/// an empty tensor, and the guards would slow down every such network.
class EmptyTensors {
public:
  explicit EmptyTensors(FuncOp function);

  bool mayBeEmpty(Value value) const;

  /// Whether one of `axes` of `value` may have the size 0.
  bool mayBeEmpty(Value value, ArrayRef<int64_t> axes) const;

  /// Notes that `replacement` takes the place of `value`.
  void replace(Value value, Value replacement);

private:
  void visit(Block &block);
  void visitLoop(Operation *loop);
  void visitBranches(Operation *op);
  bool mayGiveNothing(Operation *op) const;
  bool isKnownFromShapes(Value value) const;

  DenseSet<Value> possiblyEmpty;
  DenseSet<Value> shapeArithmetic; // computed from constants and the shapes of other tensors
};

/// Whether the runtime learns the shape of the op's result only when it runs the op.
bool isSizedAtRunTime(Operation *op);

} // namespace skerry::optimize
