// Replaces resource handles that ops only pass through by the original handle.
#pragma once

#include "dialects/ir.h"

#include "mlir/IR/SymbolTable.h"

namespace skerry::xla {

/// The resource that `result` always is, if its op only passes one on; else null.
Value findForwardedResource(OpResult result, SymbolTableCollection &symbols);

/// Makes the ops in `scope` use resources directly, not as copies, calls, branches and loops pass
/// them on. Erases the copies.
void forwardResources(Operation *scope, SymbolTableCollection &symbols);

} // namespace skerry::xla
