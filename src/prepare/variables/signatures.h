// Changes to what functions and ops take and give.
#pragma once

#include "dialects/ir.h"
#include "rewrite/cast.h"

#include "llvm/ADT/BitVector.h"

namespace skerry::prepare {

/// Also keeps `tf._input_shapes` right, and fails if that was wrong to begin with.
LogicalResult eraseArguments(FunctionOpInterface function, const llvm::BitVector &positions);

/// Removes `values` from the functions, calls, branches, loops and copies that pass them on. They
/// must have no other uses, and no other value may be passed to one of them.
LogicalResult eraseCarried(ArrayRef<Value> values);

/// Gives `function` the types of its arguments and of what it returns.
void updateSignature(FuncOp function);

/// The same for all functions. A `func.call` must match its callee exactly, and is made to.
void updateSignatures(ModuleOp module);

/// Adds a private copy of `function` at the end of the module, with `suffix` after its name.
FuncOp copyFunction(FuncOp function, StringRef suffix, SymbolTable &symbols);

/// Makes `op` name `replacement` wherever it names `function`.
void redirect(Operation *op, FuncOp function, FuncOp replacement);

} // namespace skerry::prepare
