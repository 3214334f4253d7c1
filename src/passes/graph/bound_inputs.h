#pragma once

#include "dialects/tf_saved_model/ops.h"

namespace skerry::graph {

/// The function arguments that each global tensor of a module is bound to.
class BoundInputs {
public:
  explicit BoundInputs(ModuleOp module);

  ArrayRef<BlockArgument> argumentsOf(tf_saved_model::GlobalTensorOp global) {
    return arguments[global];
  }

  /// Removes the bound arguments that are unused, and then those global tensors that no argument is
  /// bound to and for which `mayErase` holds. Ends the use of this object.
  void eraseUnused(function_ref<bool(tf_saved_model::GlobalTensorOp)> mayErase);

private:
  ModuleOp module;
  DenseMap<Operation *, SmallVector<BlockArgument, 1>> arguments;
};

} // namespace skerry::graph
