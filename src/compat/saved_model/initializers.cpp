// Passes about the functions that run when a model is loaded.
#include "compat/saved_model/passes.h"
#include "dialects/tf/variables.h"
#include "prepare/variables/bound_inputs.h"

#include "llvm/ADT/SetVector.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

namespace skerry::compat {

#define GEN_PASS_DEF_INITIALIZEVARIABLES
#define GEN_PASS_DEF_MARKINITIALIZEDVARIABLES
#define GEN_PASS_DEF_REMOVEVARIABLESININITIALIZER
#define GEN_PASS_DEF_INITIALIZERTOFUNCTION
#include "compat/saved_model/passes.h.inc"

namespace {

using namespace tf_saved_model;

/// An exported function that does nothing yet.
FuncOp createEntryPoint(ModuleOp module, SymbolTable &symbols, StringRef name) {
  OpBuilder builder(module.getContext());
  auto function = FuncOp::create(module.getLoc(), name, builder.getFunctionType({}, {}));
  symbols.insert(function);
  builder.setInsertionPointToEnd(function.addEntryBlock());
  func::ReturnOp::create(builder, module.getLoc());
  exportFunction(function, function.getName(), {}, {});
  return function;
}

/// The initializer that restores the variables, which runs before the others.
FuncOp getOrCreateRestorer(ModuleOp module) {
  SymbolTable symbols(module);
  OpBuilder builder = OpBuilder::atBlockBegin(module.getBody());
  StringAttr type = builder.getStringAttr("restore_op");
  SmallVector<FuncOp> initializers = prepare::findInitializers(module, symbols);
  for (FuncOp function : initializers)
    if (function->getAttr(kInitializerType) == type)
      return function;

  FuncOp restorer = createEntryPoint(module, symbols, "SessionInitializerFunction");
  restorer->setAttr(kInitializerType, type);
  SmallVector<Attribute> names = {SymbolRefAttr::get(restorer)};
  for (FuncOp function : initializers)
    names.push_back(SymbolRefAttr::get(function));
  for (auto list : llvm::make_early_inc_range(module.getOps<SessionInitializerOp>()))
    list.erase();
  builder.setInsertionPointToStart(module.getBody());
  SessionInitializerOp::create(builder, module.getLoc(), builder.getArrayAttr(names));
  return restorer;
}

struct InitializeVariables : impl::InitializeVariablesBase<InitializeVariables> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    llvm::StringMap<SmallVector<Value, 1>> named = prepare::findNamedHandles(module);
    prepare::BoundInputs bound(module);
    SmallVector<GlobalTensorOp> globals(
        llvm::make_filter_range(module.getOps<GlobalTensorOp>(), [&](GlobalTensorOp global) {
          return global.getValueAttr() && named.contains(global.getSymName()) &&
                 bound.argumentsOf(global).empty();
        }));
    if (globals.empty())
      return;

    OpBuilder builder = OpBuilder::atBlockBegin(&getOrCreateRestorer(module).front());
    for (GlobalTensorOp global : globals) {
      Operation *handle = builder.clone(*named[global.getSymName()].front().getDefiningOp());
      Value value = arith::ConstantOp::create(builder, global.getLoc(), global.getValueAttr());
      tf::create<tf::AssignVariableOp>(builder, global.getLoc(), {}, {handle->getResult(0), value});
      global.erase();
    }
  }
};

struct MarkInitializedVariables : impl::MarkInitializedVariablesBase<MarkInitializedVariables> {
  using Base::Base;

  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    getOperation().walk([&](tf::VarHandleOp handle) {
      if (auto global = symbols.lookup<GlobalTensorOp>(tf::getVariableSymbol(handle)))
        handle->setAttr("_is_initialized",
                        BoolAttr::get(&getContext(), global.getValue().has_value()));
    });
  }
};

/// Erases the handles in `block`, all that depends on them, and what only those ops needed.
void eraseVariables(Block &block) {
  DenseSet<Operation *> doomed, feeding;
  for (Operation &op : block) {
    if (!isa<tf::VarHandleOp>(op) && !doomed.contains(&op))
      continue;
    doomed.insert(&op);
    for (Operation *user : op.getUsers())
      doomed.insert(block.findAncestorOpInBlock(*user));
  }
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
    if (!doomed.contains(&op) && !(feeding.contains(&op) && op.use_empty()))
      continue;
    for (Value operand : op.getOperands())
      feeding.insert(operand.getDefiningOp());
    op.erase();
  }
}

struct RemoveVariablesInInitializer
    : impl::RemoveVariablesInInitializerBase<RemoveVariablesInInitializer> {
  using Base::Base;

  void runOnOperation() override {
    for (FuncOp function : prepare::findInitializers(getOperation(), SymbolTable(getOperation()))) {
      if (!function.getBody().hasOneBlock()) {
        function.emitError("an initializer must have one block");
        return signalPassFailure();
      }
      eraseVariables(function.front());
    }
  }
};

struct InitializerToFunction : impl::InitializerToFunctionBase<InitializerToFunction> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (module.getOps<SessionInitializerOp>().empty())
      return;
    SymbolTable symbols(module);
    FuncOp all = createEntryPoint(module, symbols, "session_initializer");
    OpBuilder builder = OpBuilder::atBlockBegin(&all.front());
    for (FuncOp function : prepare::findInitializers(module, symbols)) {
      if (function.getNumArguments() != 0) {
        function.emitError("the initializer has bound inputs, so it cannot be called\n"
                           "Run -tf-saved-model-asset-sinking first.");
        return signalPassFailure();
      }
      func::CallOp::create(builder, function.getLoc(), function, ValueRange());
      function->removeAttr(kExportedNames);
      function.setPrivate();
    }
    (*module.getOps<SessionInitializerOp>().begin()).erase();
  }
};

} // namespace

} // namespace skerry::compat
