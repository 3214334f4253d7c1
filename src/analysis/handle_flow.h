// Traces resource and variant handles through copies, control flow and calls.
#pragma once

#include "analysis/call_sites.h"

#include "llvm/ADT/SetVector.h"

namespace skerry {

bool isResource(Value value);

/// Whether `value` is a resource or a variant.
bool isHandle(Value value);

/// Whether each result of `op` is the operand at its position, if that is a handle.
bool copiesHandles(Operation *op);

/// What the handle at `use` becomes without leaving its function: through a copy, a jump, or the
/// regions of control flow, islands and devices.
SmallVector<Value, 3> findLocalTargets(OpOperand &use);

/// Where a module passes handles on unchanged, within functions and between them. It does not tell
/// one call of a function from another.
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
  bool hasUnknownCallers(FuncOp function) const {
    return function.isPublic() || !callers.areAllKnown(function);
  }
  bool isGivenByUnknownCaller(Value value) const;

  const Callers &getCallers() const { return callers; }

private:
  void connect(OpOperand &use, Value target);
  void connectUse(OpOperand &use, SymbolTableCollection &symbols);
  void connectToLoop(OpOperand &use, Operation *loop, SymbolTableCollection &symbols);
  void findOrigins();

  Callers callers;
  DenseMap<OpOperand *, SmallVector<Value, 2>> targets;
  DenseMap<Value, SmallVector<OpOperand *, 2>> sources;
  DenseMap<Value, Value> origins;
};

} // namespace skerry
