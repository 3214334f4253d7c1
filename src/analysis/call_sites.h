// The call graph: which functions an op calls or names, and which ops call a function.
#pragma once

#include "dialects/ir.h"

#include "llvm/ADT/SetVector.h"
#include "mlir/IR/SymbolTable.h"

namespace skerry {

/// One function that an op runs: a call's callee, a branch, or a loop's condition or body.
struct CallSite {
  Operation *op;
  FuncOp function;
  unsigned firstArgument; // the position among the op's operands
  bool givesResults;      // false for a loop's condition

  /// The operands that become the function's arguments.
  OperandRange arguments() const {
    return op->getOperands().slice(firstArgument, FuncOp(function).getNumArguments());
  }
};

/// Whether `op` runs one function once, with its own operands and results.
bool isPlainCall(Operation *op);

/// The functions that `op` runs; none unless all have a body and fit the op.
SmallVector<CallSite, 2> findCallSites(Operation *op, SymbolTableCollection &symbols);

/// Calls `visit` with each function that an attribute of `op` names, whatever `op` does with it.
void forEachNamedFunction(Operation *op, SymbolTableCollection &symbols,
                          function_ref<void(FuncOp)> visit);

/// The functions that `root` and the ops inside it name.
llvm::SetVector<FuncOp> findNamedFunctions(Operation *root, SymbolTableCollection &symbols);

/// The functions that `roots` and the ops inside them name, then those that these name, and so on.
llvm::SetVector<FuncOp> findReachedFunctions(ArrayRef<Operation *> roots,
                                             SymbolTableCollection &symbols);

/// `roots` and the functions that they reach, each after those that it names, recursion apart.
/// Leaves out the functions in `seen`, and adds the others to it.
SmallVector<FuncOp> orderCalleesFirst(ArrayRef<FuncOp> roots, SymbolTableCollection &symbols,
                                      DenseSet<Operation *> &seen);

/// The call sites of each function of a module.
class Callers {
public:
  explicit Callers(ModuleOp module);

  ArrayRef<CallSite> of(FuncOp function) const;

  /// Whether no op other than those of `of` names `function`.
  bool areAllKnown(FuncOp function) const { return !namedOtherwise.contains(function); }

private:
  DenseMap<Operation *, SmallVector<CallSite, 1>> sites;
  DenseSet<Operation *> namedOtherwise;
};

} // namespace skerry
