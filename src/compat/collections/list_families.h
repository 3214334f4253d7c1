// TensorLists that are made from one another.
#pragma once

#include "analysis/handle_flow.h"

namespace skerry::compat {

/// Whether `op` makes a TensorList from no other.
bool isListSource(Operation *op);

/// The list that the op of `use` makes from the one that it takes there, or null.
Value findDerivedList(OpOperand &use);

/// `list`, and all lists that are passed on or derived from it.
llvm::SetVector<Value> findListFamily(Value list, const HandleFlow &flow);

/// The type of the elements that `op` puts into a list; null if it puts none.
TensorType findStoredType(Operation *op);

/// The type of the elements of the list that `source` makes, as its type and its operand declare
/// it.
TensorType findDeclaredType(Operation *source);

/// The type of each row of `tensor`.
TensorType rowTypeOf(Value tensor);

} // namespace skerry::compat
