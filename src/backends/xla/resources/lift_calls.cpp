// The part of `ResourceLifter` that changes functions and the ops that run them.
#include "analysis/handle_flow.h"
#include "backends/xla/resources/forwarding.h"
#include "backends/xla/resources/resource_lifter.h"
#include "dialects/tf/ops.h"
#include "prepare/variables/signatures.h"

namespace skerry::xla {

using namespace tf;

/// For each argument, the first one that is the same resource.
static SmallVector<unsigned> findFirstOccurrences(OperandRange arguments) {
  DenseMap<Value, unsigned> first;
  SmallVector<unsigned> positions;
  for (auto [position, argument] : llvm::enumerate(arguments))
    positions.push_back(isResource(argument) ? first.try_emplace(argument, position).first->second
                                             : position);
  return positions;
}

static LogicalResult checkResourceResults(Operation *op, FuncOp callee,
                                          SymbolTableCollection &symbols) {
  for (OpResult result : op->getResults())
    if (isResource(result) &&
        (!result.use_empty() || (isa<WhileOp>(op) && !findForwardedResource(result, symbols))))
      return (isPlainCall(op) ? callee : op)
          ->emitError(formatted("result {0} is not always the same one of the resources that are "
                                "passed in\nPass on the same variable on every path.",
                                result.getResultNumber()));
  return success();
}

/// Makes `function` take the values of its variables. It gives those of the written ones after its
/// other results, or if it is a loop's body at their own positions.
static LogicalResult takeValues(FuncOp function, ArrayRef<VariableUse> arguments, bool isLoop,
                                bool givesResults) {
  Operation *exit = function.front().getTerminator();
  llvm::BitVector unused(arguments.size()), dropped(exit->getNumOperands());
  for (auto [position, returned] : llvm::enumerate(exit->getOperands()))
    dropped[position] = !isLoop && isResource(returned);

  DenseMap<Value, Value> values;
  for (auto [argument, access] : llvm::zip(function.getArguments(), arguments)) {
    unused[argument.getArgNumber()] = !access.type && !access.isOpaque;
    if (access.isPlain()) {
      argument.setType(access.type);
      values[argument] = argument;
    }
  }
  threadValues(function.front(), values);

  SmallVector<Value> written;
  for (auto [argument, access] : llvm::zip(function.getArguments(), arguments)) {
    if (access.isPlain() && isLoop && givesResults)
      exit->setOperand(argument.getArgNumber(), values[argument]);
    else if (access.isPlain() && access.isWritten && !isLoop)
      written.push_back(values[argument]);
  }
  if (isLoop && givesResults)
    dropped = unused;
  exit->eraseOperands(dropped);
  exit->insertOperands(exit->getNumOperands(), written);
  if (failed(function.eraseResults(dropped)) || failed(prepare::eraseArguments(function, unused)))
    return failure();
  prepare::updateSignature(function);
  return success();
}

/// Replaces `op`, whose functions now take and give values, by an op between reads and writes.
static void passValues(Operation *op, unsigned firstArgument, ArrayRef<VariableUse> arguments) {
  OpBuilder builder(op);
  OperationState state(op->getLoc(), op->getName(), op->getOperands().take_front(firstArgument), {},
                       op->getAttrDictionary().getValue());
  state.attributes.erase("output_shapes");
  SmallVector<std::pair<Value, unsigned>> kept, written; // each with its position in the new op
  auto addResult = [&](auto &list, Value value, Type type) {
    list.emplace_back(value, state.types.size());
    state.addTypes(type);
  };

  bool isLoop = isa<WhileOp>(op);
  for (Value result : op->getResults())
    if (!isLoop && !isResource(result))
      addResult(kept, result, result.getType());
  for (auto [position, access] : llvm::enumerate(arguments)) {
    Value operand = op->getOperand(firstArgument + position);
    if (access.isOpaque) {
      state.addOperands(operand);
      if (isLoop)
        addResult(kept, op->getResult(position), op->getResult(position).getType());
    } else if (access.type) {
      state.addOperands(createRead(builder, op->getLoc(), operand, access.type));
      if (access.isWritten)
        addResult(written, operand, access.type);
      else if (isLoop)
        state.addTypes(access.type);
    }
  }

  Operation *lifted = builder.create(state);
  for (auto [result, position] : kept)
    result.replaceAllUsesWith(lifted->getResult(position));
  for (auto [handle, position] : written)
    createWrite(builder, op->getLoc(), handle, lifted->getResult(position));
  op->erase();
}

void ResourceLifter::countReferences(Operation *scope, int change) {
  scope->walk([&](Operation *op) {
    forEachNamedFunction(op, symbols, [&](FuncOp function) { references[function] += change; });
  });
}

/// A function that does what `function` does, and whose signature may change. `op` now names it.
FuncOp ResourceLifter::claim(Operation *op, FuncOp function, unsigned ownReferences) {
  if (!isPlainCall(op) && std::cmp_less_equal(references[function], ownReferences))
    return function;
  FuncOp copy = prepare::copyFunction(function, "_resource_lifted",
                                      symbols.getSymbolTable(function->getParentOp()));
  countReferences(copy, 1);
  countReferences(op, -1);
  prepare::redirect(op, function, copy);
  countReferences(op, 1);
  return copy;
}

FailureOr<ResourceLifter::Lifted> ResourceLifter::liftFunctions(Operation *op,
                                                                ArrayRef<CallSite> sites) {
  Lifted lifted;
  for (Value operand : sites.front().arguments())
    lifted.arguments.push_back({.isOpaque = !isResource(operand)});
  SmallVector<unsigned> first = findFirstOccurrences(sites.front().arguments());
  llvm::MapVector<FuncOp, unsigned> functions;
  for (const CallSite &site : sites)
    ++functions[site.function];

  for (auto [original, count] : functions) {
    if (!active.insert(original).second)
      return op->emitError("variables cannot be lifted out of a recursive function");
    FuncOp function = lifted.functions.emplace_back(claim(op, original, count));
    for (auto [argument, position] : llvm::zip(function.getArguments(), first))
      if (position != argument.getArgNumber())
        argument.replaceAllUsesWith(function.getArgument(position));
    if (failed(liftCallee(function)))
      return failure();
    active.erase(original);

    VariableUses accesses = findAccesses(function.front());
    for (auto [argument, all] : llvm::zip(function.getArguments(), lifted.arguments)) {
      VariableUse access = accesses.lookup(argument);
      if (access.isWritten && !sites.front().givesResults && lifted.functions.size() == 1)
        return op->emitError(
            "the loop's condition writes a variable\nMove the write into its body.");
      all.add(access);
    }
  }
  for (auto [index, function] : llvm::enumerate(lifted.functions))
    if (failed(takeValues(function, lifted.arguments, isa<WhileOp>(op),
                          index > 0 || sites.front().givesResults)))
      return failure();
  return lifted;
}

/// The callees were lifted as if each argument were a variable that they reach in no other way.
LogicalResult ResourceLifter::passValuesIfDistinct(const CallSite &site,
                                                   ArrayRef<VariableUse> arguments) {
  VariableUses uses;
  for (auto [operand, use] :
       llvm::zip(site.op->getOperands().drop_front(site.firstArgument), arguments))
    if (isResource(operand) && (use.type || use.isOpaque))
      uses[operand].add(use);
  if (failed(aliases->check(site.op, uses, [](Value) { return true; })))
    return failure();
  passValues(site.op, site.firstArgument, arguments);
  return success();
}

LogicalResult ResourceLifter::liftCall(Operation *op, ArrayRef<CallSite> sites) {
  if (sites.empty() || (!isPlainCall(op) && !isa<IfOp, CaseOp, WhileOp>(op)))
    return success();
  if (llvm::none_of(op->getOperands(),
                    isResource)) { // the functions may have variables of their own
    return success(llvm::all_of(sites, [&](const CallSite &site) {
      return !visited.insert(site.function).second || succeeded(liftCallee(site.function));
    }));
  }
  FuncOp callee = sites.front().function;
  if (failed(checkResourceResults(op, callee, symbols)))
    return failure();

  // Calls share one copy of their callee, unless they pass the same variable twice.
  bool isShared = isPlainCall(op) && llvm::equal(findFirstOccurrences(op->getOperands()),
                                                 llvm::seq(op->getNumOperands()));
  if (auto known = liftedCallees.find(callee); isShared && known != liftedCallees.end()) {
    prepare::redirect(op, callee, known->second.functions.front());
    return passValuesIfDistinct(sites.front(), known->second.arguments);
  }
  FailureOr<Lifted> lifted = liftFunctions(op, sites);
  if (failed(lifted))
    return failure();
  if (isShared)
    liftedCallees[callee] = *lifted;
  return passValuesIfDistinct(sites.front(), lifted->arguments);
}

} // namespace skerry::xla
