// The `tf_executor` dialect.
#pragma once

#include "dialects/ir.h"

#include "dialects/tf_executor/dialect.h.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/tf_executor/types.h.inc"
#define GET_OP_CLASSES
#include "dialects/tf_executor/ops.h.inc"

namespace skerry::tf_executor {

inline bool isControl(Value value) { return isa<ControlType>(value.getType()); }

/// The operands before the control edges.
OperandRange getDataOperands(Operation *op);

/// Creates an island that holds only `op`, which is in no block yet.
Operation *wrapInIsland(OpBuilder &builder, Operation *op, ValueRange controls);

} // namespace skerry::tf_executor
