#include "passes/graph/bound_inputs.h"

namespace skerry::graph {

using namespace tf_saved_model;

BoundInputs::BoundInputs(ModuleOp module) : module(module) {
  SymbolTable symbols(module);
  for (auto function : module.getOps<FuncOp>())
    for (BlockArgument argument : function.getArguments())
      if (Operation *bound = lookupBoundInput(function, argument.getArgNumber(), symbols))
        arguments[bound].push_back(argument);
}

void BoundInputs::eraseUnused(function_ref<bool(GlobalTensorOp)> mayErase) {
  for (auto global : llvm::make_early_inc_range(module.getOps<GlobalTensorOp>()))
    if (mayErase(global) && llvm::all_of(argumentsOf(global), std::mem_fn(&Value::use_empty)))
      global.erase();

  for (auto function : module.getOps<FuncOp>()) {
    if (function.isExternal())
      continue;
    function.setType(FunctionType::get(module.getContext(), function.front().getArgumentTypes(),
                                       function.getResultTypes()));
    llvm::BitVector unused(function.getNumArguments());
    for (BlockArgument argument : function.getArguments())
      unused[argument.getArgNumber()] =
          argument.use_empty() && function.getArgAttr(argument.getArgNumber(), kBoundInput);
    if (unused.any())
      (void)function.eraseArguments(unused); // cannot fail on a `func.func`
  }
}

} // namespace skerry::graph
