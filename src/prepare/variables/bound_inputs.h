// Finds the arguments and handles through which functions reach a module's global tensors.
#pragma once

#include "dialects/tf_saved_model/ops.h"

namespace skerry::prepare {

/// On an argument or result that stands for a variable: the variable's name.
constexpr llvm::StringLiteral kResourceName = "tf.resource_name";

/// The function arguments that each global tensor and asset of a module is bound to.
class BoundInputs {
public:
  explicit BoundInputs(ModuleOp module);

  ArrayRef<Value> argumentsOf(Operation *globalOrAsset) { return arguments[globalOrAsset]; }

  /// Removes the bound arguments that are unused, and then those global tensors that no argument is
  /// bound to and for which `mayErase` holds. Ends the use of this object.
  void eraseUnused(function_ref<bool(tf_saved_model::GlobalTensorOp)> mayErase);

private:
  ModuleOp module;
  DenseMap<Operation *, SmallVector<Value, 1>> arguments;
};

/// The results of the module's `VarHandleOp`s, by the name of their global tensor.
llvm::StringMap<SmallVector<Value, 1>> findNamedHandles(ModuleOp module);

/// A handle that reaches `global` by its name.
Value createNamedHandle(OpBuilder &builder, tf_saved_model::GlobalTensorOp global);

/// The functions that run when the model is loaded, in their order.
SmallVector<FuncOp> findInitializers(ModuleOp module, const SymbolTable &symbols);

} // namespace skerry::prepare
