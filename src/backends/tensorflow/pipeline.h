// The stage from prepared IR to IR that can be written as a GraphDef or a SavedModel.
#pragma once

#include "support/llvm.h"

#include "mlir/Pass/PassManager.h"

namespace skerry {

/// Turns prepared `tf` IR into graphs of one op to an island, with functions for control flow. With
/// `isFrozen`, the signatures need no initializer to have run.
void addGraphPasses(OpPassManager &passes, bool isFrozen);

} // namespace skerry
