#include "prepare/variables/bound_inputs.h"

#include "dialects/tf/variables.h"
#include "prepare/variables/signatures.h"

namespace skerry::prepare {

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
    updateSignature(function);
    llvm::BitVector unused(function.getNumArguments());
    for (BlockArgument argument : function.getArguments())
      unused[argument.getArgNumber()] =
          argument.use_empty() && function.getArgAttr(argument.getArgNumber(), kBoundInput);
    if (unused.any())
      (void)eraseArguments(function, unused); // reports a malformed function, and leaves it
  }
}

llvm::StringMap<SmallVector<Value, 1>> findNamedHandles(ModuleOp module) {
  llvm::StringMap<SmallVector<Value, 1>> handles;
  module.walk([&](tf::VarHandleOp handle) {
    handles[tf::getVariableSymbol(handle)].push_back(handle.getResult());
  });
  return handles;
}

Value createNamedHandle(OpBuilder &builder, GlobalTensorOp global) {
  Type type = makeResourceType(cast<TensorType>(global.getType()));
  return tf::create<tf::VarHandleOp>(
             builder, global.getLoc(), type, {},
             {{"container", builder.getStringAttr("")}, {"shared_name", global.getSymNameAttr()}})
      .getResult();
}

SmallVector<FuncOp> findInitializers(ModuleOp module, const SymbolTable &symbols) {
  SmallVector<FuncOp> functions;
  for (auto list : module.getOps<SessionInitializerOp>())
    for (auto name : list.getInitializers().getAsRange<SymbolRefAttr>())
      functions.push_back(symbols.lookup<FuncOp>(name.getRootReference()));
  return functions;
}

} // namespace skerry::prepare
