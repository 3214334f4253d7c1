// What `VarHandleOp` and TF1's `VariableV2` have in common.
#pragma once

#include "dialects/tf/ops.h"

namespace skerry::tf {

inline bool isVariable(Operation *op) { return isa<VarHandleOp, VariableV2Op, VariableOp>(op); }

/// The name of the global tensor that holds a variable's value.
std::string getVariableSymbol(StringRef container, StringRef sharedName);
std::string getVariableSymbol(Operation *variable);

/// The type of a variable's value; null if its handle does not say.
TensorType getVariableType(Operation *variable);

} // namespace skerry::tf
