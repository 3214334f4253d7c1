// Replaces the variable handles of exported functions by arguments bound to their global tensors.
#include "dialects/tf/variables.h"
#include "dialects/tf_saved_model/ops.h"
#include "prepare/passes.h"
#include "prepare/variables/bound_inputs.h"
#include "prepare/variables/signatures.h"

namespace skerry::prepare {

#define GEN_PASS_DEF_LIFTVARIABLES
#include "prepare/passes.h.inc"

namespace {

using namespace tf_saved_model;

/// Binds the arguments that name a variable to its global tensor.
void bindNamedArguments(FuncOp function, const SymbolTable &symbols) {
  for (BlockArgument argument : function.getArguments()) {
    unsigned index = argument.getArgNumber();
    auto name = function.getArgAttrOfType<StringAttr>(index, kResourceName);
    if (auto global = name ? symbols.lookup<GlobalTensorOp>(name) : nullptr) {
      argument.setType(makeResourceType(cast<TensorType>(global.getType())));
      function.removeArgAttr(index, kResourceName);
      function.setArgAttr(index, kBoundInput, FlatSymbolRefAttr::get(name));
    }
  }
}

void lift(FuncOp function, const SymbolTable &symbols) {
  bindNamedArguments(function, symbols);
  DenseMap<Operation *, Value> argumentOf;
  SmallVector<DictionaryAttr> argumentAttrs;
  function.getAllArgAttrs(argumentAttrs);
  for (BlockArgument argument : function.getArguments())
    argumentOf.try_emplace(lookupBoundInput(function, argument.getArgNumber(), symbols), argument);

  Builder builder(function);
  function.walk([&](tf::VarHandleOp handle) {
    auto global = symbols.lookup<GlobalTensorOp>(tf::getVariableSymbol(handle));
    if (!global)
      return;
    Value &argument = argumentOf[global];
    if (!argument) {
      argument = function.front().addArgument(makeResourceType(cast<TensorType>(global.getType())),
                                              handle.getLoc());
      argumentAttrs.push_back(builder.getDictionaryAttr(
          {{kBoundInput, FlatSymbolRefAttr::get(global.getSymNameAttr())}}));
    }
    handle.getResult().replaceAllUsesWith(argument);
    handle.erase();
  });
  // Once for all arguments: one at a time would take quadratic time.
  updateSignature(function);
  function.setAllArgAttrs(argumentAttrs);
}

struct LiftVariables : impl::LiftVariablesBase<LiftVariables> {
  using Base::Base;

  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    for (auto function : getOperation().getOps<FuncOp>())
      if (isExported(function) && !function.isExternal())
        lift(function, symbols);
  }
};

} // namespace
} // namespace skerry::prepare
