// The shapes that one op asks of its operands. Only broadcasting has a rule of its own here: for
// any other op, shapes are tried against its forward rule.
#pragma once

#include "dialects/table/table_op.h"
#include "shapes/infer.h"

#include "llvm/ADT/MapVector.h"

namespace skerry {

/// What may be assumed where a model leaves a choice. Each includes those before it.
enum class Assumptions : uint8_t {
  None,
  Scalars,      // a condition and a rate of dropout are scalars
  NoBroadcasts, // an operand is not broadcast, and a convolution has no groups
  LoopsRun,     // a loop's body runs, and keeps the ranks of what it carries
};

using FactsByOperand = llvm::SmallMapVector<Value, Facts, 4>;

/// Adds to the shapes in `operands` what `op` needs to run and to give `results`.
void inferOperandShapes(TableOp op, FactsByOperand &operands, const ResultShapes &results,
                        Assumptions assumptions);

} // namespace skerry
