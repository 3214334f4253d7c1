// Symbolic shape inference and constant propagation over a function, using each op's shape rule.
#pragma once

#include "shapes/infer.h"

#include "llvm/Support/Allocator.h"

namespace skerry {

/// Shapes and constant values, carried forward through ops. Each dynamic dimension has a symbol, so
/// the analysis knows which of them are equal, which types cannot say.
class ShapeAnalysis {
public:
  /// For a value whose op was not visited, this is what its type or its constant says.
  const Facts &operator[](Value value);

  /// Works out the facts about the results of `op`, without looking into its regions.
  /// Fails if the shapes of the operands do not fit the op.
  Error visit(Operation *op);

  /// Visits the ops of `block`, through branches and loops, and reports the first that fails.
  LogicalResult visit(Block &block);

  /// Assumes `facts`, in place of what was known about `value`.
  void assume(Value value, Facts facts) { record(value, std::move(facts)); }

  /// Makes the types of `values` say all that is known about their shapes.
  void refineTypes(ValueRange values);

  /// The only branch that can run, if the op's operand is a constant.
  std::optional<unsigned> findTakenBranch(Operation *branching);

  /// The value and the axis at which the dynamic size `dim` first appeared, if it is a plain
  /// symbol.
  std::optional<std::pair<Value, int64_t>> findOrigin(Dim dim) const;

  /// Whether the two have the same shape, whatever sizes the dynamic dimensions take.
  bool haveSameShape(Value left, Value right);

  /// Calls `use` with the facts about the operands of `op`.
  template <typename Use>
  auto withOperands(Operation *op, Use use) {
    SmallVector<const Facts *, 4> operands;
    for (Value operand : op->getOperands())
      operands.push_back(&(*this)[operand]);
    return use(OperandFacts(op, operands));
  }

private:
  Facts &record(Value value, Facts facts);
  Error recordResult(Operation *op, Value result, Facts facts);
  void recordAll(Operation *op, ValueRange values, ArrayRef<Facts> facts);
  void follow(Block &block);
  void followBranches(Operation *op);
  void followLoop(Operation *loop);
  void note(Error error, Operation *op, ValueRange affected);

  /// The first op whose operands do not fit it, in the blocks followed so far.
  struct Problem {
    Operation *op = nullptr;
    std::string cause;
  } problem;

  DenseMap<Operation *, unsigned> passes; // over the body of each loop
  DenseMap<Value, Facts *> known;
  llvm::SpecificBumpPtrAllocator<Facts> storage;
  SmallVector<std::pair<Value, int64_t>> origins; // of the symbols 1, 2, ...
};

} // namespace skerry
