// Turns the variables of an entry point into arguments, for a runtime that passes state in and out.
#include "analysis/handle_flow.h"
#include "backends/xla/resources/resource_lifter.h"
#include "compat/saved_model/passes.h"
#include "dialects/tf/variables.h"
#include "prepare/variables/bound_inputs.h"
#include "prepare/variables/signatures.h"

namespace skerry::compat {

#define GEN_PASS_DEF_PROMOTERESOURCESTOARGS
#define GEN_PASS_DEF_PROMOTEVARHANDLESTOARGS
#include "compat/saved_model/passes.h.inc"

namespace {

/// Returns how many arguments the function had before.
unsigned promoteHandles(FuncOp function) {
  unsigned count = function.getNumArguments();
  llvm::StringMap<Value> arguments;
  SmallVector<DictionaryAttr> attrs;
  function.getAllArgAttrs(attrs);
  Builder builder(function);
  for (auto handle : llvm::make_early_inc_range(function.getOps<tf::VarHandleOp>())) {
    if (handle->getAttr("_is_initialized") == builder.getBoolAttr(false))
      continue; // the caller has no value to pass
    Value &argument = arguments[tf::getVariableSymbol(handle)];
    if (!argument || !tf::hasSharedName(handle)) {
      argument = function.front().addArgument(handle.getResult().getType(), handle.getLoc());
      attrs.push_back(builder.getDictionaryAttr(
          {{prepare::kResourceName, handle.get<Attribute>("shared_name")}}));
    }
    handle.getResult().replaceAllUsesWith(argument);
    handle.erase();
  }
  prepare::updateSignature(function);
  function.setAllArgAttrs(attrs);
  return count;
}

LogicalResult checkPromotable(FuncOp function, BlockArgument argument) {
  if (!getContentsType(argument))
    return function.emitError(
        formatted("the type of argument {0} does not say what its variable holds\n"
                  "Run -tf-shape-inference first.",
                  argument.getArgNumber()));
  for (Operation *user : argument.getUsers())
    if (!isa<tf::ReadVariableOp, tf::AssignVariableOp>(user) ||
        user->getBlock() != argument.getOwner())
      return function.emitError("the variable of argument ")
             << argument.getArgNumber() << " is used by " << user->getName()
             << "\nRun -tf-device-decompose-resource-ops first.";
  return success();
}

/// An argument that is written gets a result, which its `tf.aliasing_output` names. A variable that
/// was a `VarHandleOp` and is only written has the result alone.
LogicalResult promoteResources(FuncOp function) {
  unsigned firstHandle = promoteHandles(function);
  xla::VariableUses accesses = xla::findAccesses(function.front());
  DenseMap<Value, Value> values;
  for (BlockArgument argument : function.getArguments()) {
    if (!isResource(argument))
      continue;
    if (failed(checkPromotable(function, argument)))
      return failure();
    argument.setType(getContentsType(argument));
    values[argument] = argument;
  }
  xla::threadValues(function.front(), values);

  Builder builder(function);
  Operation *exit = function.front().getTerminator();
  SmallVector<DictionaryAttr> argumentAttrs, resultAttrs;
  function.getAllArgAttrs(argumentAttrs);
  function.getAllResultAttrs(resultAttrs);
  llvm::BitVector unread(function.getNumArguments());
  for (BlockArgument argument : function.getArguments()) {
    unsigned position = argument.getArgNumber();
    xla::VariableUse access = accesses.lookup(argument);
    unread[position] = position >= firstHandle && !access.isRead;
    if (!access.isWritten)
      continue;
    resultAttrs.push_back(unread[position] ? argumentAttrs[position]
                                           : builder.getDictionaryAttr({}));
    NamedAttrList attrs(argumentAttrs[position]);
    attrs.set("tf.aliasing_output", builder.getI64IntegerAttr(exit->getNumOperands()));
    argumentAttrs[position] = attrs.getDictionary(function.getContext());
    exit->insertOperands(exit->getNumOperands(), values[argument]);
  }
  prepare::updateSignature(function);
  function.setAllArgAttrs(argumentAttrs);
  function.setAllResultAttrs(resultAttrs);
  return prepare::eraseArguments(function, unread);
}

struct PromoteResourcesToArgs : impl::PromoteResourcesToArgsBase<PromoteResourcesToArgs> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<std::string> names(functions.begin(), functions.end());
    if (names.empty())
      names.push_back("main");
    xla::ResourceLifter lifter(getOperation());
    for (const std::string &name : names)
      if (auto function = getOperation().lookupSymbol<FuncOp>(name))
        if (failed(lifter.liftWithin(function)) ||
            failed(lifter.checkDistinctVariables(function)) || failed(promoteResources(function)))
          return signalPassFailure();
    prepare::updateSignatures(getOperation());
  }
};

struct PromoteVarHandlesToArgs : impl::PromoteVarHandlesToArgsBase<PromoteVarHandlesToArgs> {
  using Base::Base;

  void runOnOperation() override {
    Callers callers(getOperation());
    for (auto function : getOperation().getOps<FuncOp>()) {
      if (function.isExternal() || !callers.of(function).empty())
        continue;
      if (!function.getBody().hasOneBlock()) {
        function.emitError("the function must have one block");
        return signalPassFailure();
      }
      promoteHandles(function);
    }
  }
};

} // namespace

} // namespace skerry::compat
