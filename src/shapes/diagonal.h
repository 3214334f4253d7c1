// What the shape rules and the lowerings of the matrix diagonal ops share.
#pragma once

#include "dialects/table/table_op.h"

namespace skerry {

/// The operand `k` of one of the ops on matrices' diagonals; null for the versions that have none.
inline Value getDiagonalOffset(TableOp op) {
  for (auto [arg, operand] : llvm::zip(op.getSpec().operands, op->getOperands()))
    if (arg.name == "k")
      return operand;
  return nullptr;
}

} // namespace skerry
