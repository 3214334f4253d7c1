#pragma once

#include "analysis/call_sites.h"
#include "analysis/resource_aliases.h"

#include "llvm/ADT/SetVector.h"

namespace skerry {

/// Whether `value` is a resource or a variant.
bool isHandle(Value value);

/// Whether each result of `op` is the operand at its position, if that is a handle.
bool copiesHandles(Operation *op);

/// Where a module passes handles on unchanged: through copies, calls, branches, loops and the
/// regions of islands and devices. It does not tell one call of a function from another.
class HandleFlow {
public:
  explicit HandleFlow(ModuleOp module);

  /// The values that `use` becomes; none if its op consumes the handle.
  ArrayRef<Value> targetsOf(OpOperand &use) const;

  /// The uses that become `value`.
  ArrayRef<OpOperand *> sourcesOf(Value value) const;

  /// `handles`, and all that they may become.
  llvm::SetVector<Value> reach(ArrayRef<Value> handles) const;

  /// The op's result or the entry point's argument that `handle` always is, or null.
  Value findOrigin(Value handle);

  /// Whether `function` may be run by something that this analysis does not see.
  bool isOpen(FuncOp function) const {
    return function.isPublic() || !callers.areAllKnown(function);
  }
  bool isOpenArgument(Value value) const;

  const Callers &getCallers() const { return callers; }

private:
  void connect(OpOperand &use, Value target);
  void connectUse(OpOperand &use, SymbolTableCollection &symbols);
  void connectToLoop(OpOperand &use, Operation *loop, unsigned position,
                     SymbolTableCollection &symbols);
  void findOrigins();

  Callers callers;
  DenseMap<OpOperand *, SmallVector<Value, 2>> targets;
  DenseMap<Value, SmallVector<OpOperand *, 2>> sources;
  DenseMap<Value, Value> origins;
};

} // namespace skerry
