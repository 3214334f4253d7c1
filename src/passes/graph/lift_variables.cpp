#include "dialects/tf/variables.h"
#include "dialects/tf_saved_model/ops.h"
#include "passes/graph/passes.h"

namespace skerry::graph {

#define GEN_PASS_DEF_LIFTVARIABLES
#include "passes/graph/passes.h.inc"

namespace {

using namespace tf_saved_model;

void lift(FuncOp function, const SymbolTable &symbols) {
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
  function.setType(
      builder.getFunctionType(function.front().getArgumentTypes(), function.getResultTypes()));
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
} // namespace skerry::graph
