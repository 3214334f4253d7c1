// The ops that name a model's state: `VarHandleOp`, TF1's `VariableV2`, and the tables.
#pragma once

#include "dialects/tf/ops.h"

namespace skerry::tf {

inline bool isVariable(Operation *op) { return isa<VarHandleOp, VariableV2Op, VariableOp>(op); }

inline bool isTable(Operation *op) {
  return isa<HashTableV2Op, MutableHashTableV2Op, MutableHashTableOfTensorsV2Op,
             MutableDenseHashTableV2Op>(op);
}

/// Whether `op` asks for a resource of its own each time it runs, as eager TensorFlow does.
bool isAnonymous(Operation *op);

/// Whether `op` names its resource, so that any copy of it gives the same one.
bool hasSharedName(Operation *op);

/// The name of the global tensor that holds a variable's value.
std::string getVariableSymbol(StringRef container, StringRef sharedName);
std::string getVariableSymbol(Operation *variable);

/// The variable or table that `handle` stands for, seen through copies; null if that is not known.
Operation *findResource(Value handle);

/// The type of a variable's value; null if its handle does not say.
TensorType getVariableType(Operation *variable);

} // namespace skerry::tf
