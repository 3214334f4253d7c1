#include "backends/xla/resources/alias_check.h"

#include "dialects/tf/variables.h"
#include "prepare/variables/bound_inputs.h"

namespace skerry::xla {

namespace {

/// The handles that may be one variable.
struct Aliases {
  void add(const Aliases &other) {
    count += other.count;
    isWritten |= other.isWritten;
    isMoved |= other.isMoved;
  }

  bool conflict() const { return count > 1 && isWritten && isMoved; }

  unsigned count = 0;
  bool isWritten = false, isMoved = false;
};

} // namespace

AliasCheck::AliasCheck(ModuleOp module) {
  Callers callers(module);
  DenseSet<Operation *> seen;
  SmallVector<FuncOp> functions(module.getOps<FuncOp>());
  functions = orderCalleesFirst(functions, symbols, seen);
  for (FuncOp function : llvm::reverse(functions))
    addOrigins(function, callers);
}

void AliasCheck::addOrigins(FuncOp function, const Callers &callers) {
  Builder builder(function);
  for (BlockArgument argument : llvm::make_filter_range(function.getArguments(), isResource)) {
    unsigned position = argument.getArgNumber();
    llvm::SmallSetVector<ResourceId, 2> found;
    auto name = function.getArgAttrOfType<StringAttr>(position, prepare::kResourceName);
    if (auto global =
            function.getArgAttrOfType<FlatSymbolRefAttr>(position, tf_saved_model::kBoundInput))
      name = global.getAttr();
    if (name)
      found.insert(aliases.idOfName(builder.getStringAttr(""), name));
    for (const CallSite &site : callers.of(function)) // a loop's result is all that it may carry
      found.insert_range(findVariables(isa<tf::WhileOp>(site.op) ? site.op->getResult(position)
                                                                 : site.arguments()[position]));
    origins[aliases.idsOf(argument).front()].insert_range(found);
  }
}

llvm::SmallSetVector<ResourceId, 2> AliasCheck::findVariables(Value handle) {
  llvm::SmallSetVector<ResourceId, 2> variables;
  for (ResourceId id : aliases.idsOf(handle)) {
    variables.insert(id);
    if (auto passed = origins.find(id); passed != origins.end())
      variables.insert_range(passed->second);
  }
  return variables;
}

/// Those that `root`, or a function that it reaches, has a handle of its own for.
const AliasCheck::Writes &AliasCheck::findNamedVariables(FuncOp root) {
  auto [entry, isNew] = namedVariables.try_emplace(root);
  Writes &variables = entry->second;
  if (!isNew)
    return variables;
  llvm::SetVector<FuncOp> functions = findReachedFunctions(root.getOperation(), symbols);
  functions.insert(root);
  for (FuncOp function : functions)
    function.walk([&](tf::VarHandleOp handle) {
      if (tf::hasSharedName(handle) && !handle->use_empty())
        variables[aliases.idOfName(handle)] |=
            !llvm::all_of(handle->getUsers(), llvm::IsaPred<tf::ReadVariableOp>);
    });
  return variables;
}

LogicalResult AliasCheck::check(Operation *op, const VariableUses &uses,
                                function_ref<bool(Value)> isMoved) {
  if (llvm::none_of(uses.keys(), isMoved))
    return success();
  DenseMap<ResourceId, Aliases> byVariable;
  Aliases unknown;
  for (const auto &[handle, use] : uses) {
    Aliases own{1, use.isWritten || use.isOpaque, isMoved(handle)};
    llvm::SmallSetVector<ResourceId, 2> variables = findVariables(handle);
    if (variables.contains(kUnknownResource))
      unknown.add(own);
    else
      llvm::for_each(variables, [&](ResourceId id) { byVariable[id].add(own); });
  }
  for (FuncOp function : findNamedFunctions(op, symbols))
    for (auto [id, isWritten] : findNamedVariables(function))
      byVariable[id].add({1, isWritten, false});

  auto conflicts = [&](Aliases handles) {
    handles.add(unknown);
    return handles.conflict();
  };
  if (!unknown.conflict() && llvm::none_of(byVariable.values(), conflicts))
    return success();
  return op->emitError("a variable that is written may be reached through several handles, so its "
                       "reads and writes cannot be lifted\nPass one handle to all its users.");
}

} // namespace skerry::xla
