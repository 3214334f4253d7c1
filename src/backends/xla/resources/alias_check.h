// Reads and writes may move past an op only if no other handle in it can be the same variable.
#pragma once

#include "analysis/resource_aliases.h"
#include "backends/xla/resources/accesses.h"

namespace skerry::xla {

class AliasCheck {
public:
  /// Takes the arguments of each function for distinct variables, which its calls must ensure.
  AliasCheck() = default;

  /// Follows the arguments of all functions to their callers. `module` may change afterwards.
  explicit AliasCheck(ModuleOp module);

  /// Fails if a handle among `uses` that `isMoved` may be the same variable as another, or as one
  /// that the functions of `op` name themselves, and the variable may be written.
  LogicalResult check(Operation *op, const VariableUses &uses, function_ref<bool(Value)> isMoved);

private:
  /// Whether a variable may be written, by its id.
  using Writes = llvm::SmallDenseMap<ResourceId, bool>;

  void addOrigins(FuncOp function, const Callers &callers);
  llvm::SmallSetVector<ResourceId, 2> findVariables(Value handle);
  const Writes &findNamedVariables(FuncOp root);

  ResourceAliases aliases;
  SymbolTableCollection symbols;
  DenseMap<ResourceId, llvm::SmallSetVector<ResourceId, 2>> origins; // of the arguments
  DenseMap<Operation *, Writes> namedVariables;                      // by function
};

} // namespace skerry::xla
