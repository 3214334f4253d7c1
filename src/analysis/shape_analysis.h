#pragma once

#include "shapes/infer.h"

#include "llvm/Support/Allocator.h"

namespace skerry {

/// Shapes and constant values, carried forward through ops. Each open dimension has a symbol, so
/// the analysis knows which of them are equal, which types cannot say.
class ShapeAnalysis {
public:
  /// For a value whose op was not visited, this is what its type or its constant says.
  const Facts &operator[](Value value);

  /// Works out the facts about the results of `op`, and refines their types.
  /// Fails if the shapes of the operands do not fit the op.
  Error visit(Operation *op);

  /// Whether the two have the same shape, whatever sizes the open dimensions take.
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
  Error visit(Operation *op, const OperandFacts &operands);

  DenseMap<Value, Facts *> known;
  llvm::SpecificBumpPtrAllocator<Facts> storage;
  uint32_t symbolCount = 0;
};

} // namespace skerry
