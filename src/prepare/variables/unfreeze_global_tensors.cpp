// Turns the remaining global tensors into named variables that the initializer assigns, and refuses
// a variable that has no value.
#include "dialects/tf/variables.h"
#include "prepare/passes.h"
#include "prepare/variables/bound_inputs.h"
#include "support/text.h"

#include "llvm/ADT/StringSet.h"

namespace skerry::prepare {

#define GEN_PASS_DEF_UNFREEZEMUTABLEGLOBALTENSORS
#include "prepare/passes.h.inc"

namespace {

using namespace tf_saved_model;

FuncOp getOrCreateInitializer(ModuleOp module) {
  for (auto function : module.getOps<FuncOp>())
    if (isInitializer(function))
      return function;
  OpBuilder builder(module.getContext());
  auto function = FuncOp::create(module.getLoc(), "NoOp", builder.getFunctionType({}, {}));
  SymbolTable(module).insert(function, module.getBody()->begin());
  builder.setInsertionPointToEnd(function.addEntryBlock());
  func::ReturnOp::create(builder, module.getLoc());
  exportInitializer(function);
  return function;
}

/// A variable that is not a global tensor has a value only if it is assigned before any other use:
/// by the initializer, or by the function that uses it.
LogicalResult checkAssigned(ModuleOp module) {
  llvm::StringSet<> initialized, reported;
  SmallVector<FuncOp> functions(module.getOps<FuncOp>());
  llvm::partition(functions, isInitializer);
  for (FuncOp function : functions) {
    llvm::StringSet<> assigned = initialized;
    function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
      Operation *variable = op->getNumOperands() && !isa<tf::IdentityOp, tf::CastOp>(op)
                                ? tf::findResource(op->getOperand(0))
                                : nullptr;
      if (!isa_and_present<tf::VarHandleOp>(variable))
        return;
      std::string name = tf::getVariableSymbol(variable);
      if (isa<tf::AssignVariableOp>(op))
        assigned.insert(name);
      if (!assigned.contains(name) && reported.insert(name).second)
        emitError(variable->getLoc(), formatted("the model has no value for the variable {0}\n"
                                                "Export a SavedModel, or freeze the GraphDef.",
                                                quote(name)));
    });
    if (isInitializer(function))
      initialized = assigned;
  }
  return success(reported.empty());
}

struct UnfreezeMutableGlobalTensors
    : impl::UnfreezeMutableGlobalTensorsBase<UnfreezeMutableGlobalTensors> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    SmallVector<GlobalTensorOp> globals(module.getOps<GlobalTensorOp>());
    if (!globals.empty()) {
      OpBuilder restore = OpBuilder::atBlockBegin(&getOrCreateInitializer(module).front());
      BoundInputs bound(module);
      for (GlobalTensorOp global : globals) {
        if (global.getValueAttr())
          tf::create<tf::AssignVariableOp>(
              restore, global.getLoc(), {},
              {createNamedHandle(restore, global),
               tf::createConstant(restore, global.getLoc(), global.getValueAttr())},
              {{"validate_shape", restore.getBoolAttr(false)}});
        for (Value argument : bound.argumentsOf(global)) {
          OpBuilder builder = OpBuilder::atBlockBegin(argument.getParentBlock());
          argument.replaceAllUsesWith(createNamedHandle(builder, global));
        }
      }
      bound.eraseUnused([](GlobalTensorOp) { return true; });
    }
    if (failed(checkAssigned(module)))
      signalPassFailure();
  }
};

} // namespace
} // namespace skerry::prepare
