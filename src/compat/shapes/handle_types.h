// Type inference from what resources and variants hold, and for functions that ops run indirectly.
#pragma once

#include "analysis/handle_flow.h"

namespace skerry::compat {

/// A type that `result` has, going by what handles hold; null if that says nothing. This is what
/// shape rules cannot give, since they see only shapes and only operands.
Type inferFromHandles(OpResult result, const HandleFlow &flow);

/// The types of the arguments with which `op` runs a `function` that it names, for ops that are no
/// calls. The list ends with the last argument, and may lack the first ones.
SmallVector<Type> findImpliedArguments(Operation *op, FuncOp function);

} // namespace skerry::compat
