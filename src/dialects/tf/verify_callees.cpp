// Checks that ops fit the functions that they name.
#include "dialects/tf/control_flow.h"
#include "dialects/tf/verifiers.h"
#include "dialects/tf_type/compatibility.h"

namespace skerry::tf {

using Symbols = SymbolTableCollection;

static Expected<FunctionType> findCallee(TableOp op, Attribute name, Symbols &symbols) {
  if (auto callee = symbols.lookupNearestSymbolFrom<FuncOp>(op, cast<SymbolRefAttr>(name)))
    return callee.getFunctionType();
  return fail("refers to {0}, which is not a function", name);
}

static Expected<FunctionType> findCallee(TableOp op, StringRef attrName, Symbols &symbols) {
  return findCallee(op, op.get<Attribute>(attrName), symbols);
}

static Error checkExists(TableOp op, Symbols &symbols) {
  ArrayAttr list = op.get<ArrayAttr>("function_list");
  Attribute single = op.get<Attribute>("f");
  for (Attribute name : list ? list.getValue() : single)
    SKERRY_TRY(findCallee(op, name, symbols));
  return Error::success();
}

static Error checkCall(TableOp op, Symbols &symbols) {
  FunctionType callee = SKERRY_TRY(findCallee(op, "f", symbols));
  size_t passed = op.getOperandGroup(0).size();
  return require(callee.getNumInputs() == passed, "passes {0} values to a function of {1}", passed,
                 callee.getNumInputs());
}

static Error checkBranches(TableOp op, Symbols &symbols) {
  SmallVector<Attribute> names = {op.get<Attribute>("then_branch"),
                                  op.get<Attribute>("else_branch")};
  if (auto list = op.get<ArrayAttr>("branches"))
    names.assign(list.begin(), list.end());
  // What the operands and the branches so far say about each argument.
  SmallVector<Type> arguments(op->getOperands().drop_front().getTypes());
  for (Attribute name : names) {
    FunctionType branch = SKERRY_TRY(findCallee(op, name, symbols));
    if (!areCastCompatible(arguments, branch.getInputs()) ||
        !areCastCompatible(op->getResultTypes(), branch.getResults()))
      return fail("has operands or results that do not fit its branch {0}", name);
    for (auto [known, input] : llvm::zip(arguments, branch.getInputs()))
      known = getSubtypes(known).empty() ? refineType(input, known) : refineType(known, input);
  }
  return Error::success();
}

static Error checkLoop(TableOp op, Symbols &symbols) {
  FunctionType condition = SKERRY_TRY(findCallee(op, "cond", symbols)),
               body = SKERRY_TRY(findCallee(op, "body", symbols));
  SKERRY_TRY(require(condition.getNumResults() == 1, "needs a condition with one result"));
  return checkCarriedTypes(op, condition.getInputs(), body.getInputs(), body.getResults());
}

static Error checkBinaryFunctions(TableOp op, Symbols &symbols) {
  for (StringRef name : {"computation", "select", "scatter"}) {
    if (!op.get<Attribute>(name))
      continue;
    FunctionType callee = SKERRY_TRY(findCallee(op, name, symbols));
    if (callee.getNumInputs() != 2 || callee.getNumResults() != 1 ||
        (name == "select" && toDType(callee.getResult(0)) != DType::Bool))
      return fail("has a function for '{0}' that does not combine two elements", name);
  }
  return Error::success();
}

/// XLA turns the function into a region of its own op.
static Error checkSingleBlock(TableOp op, Symbols &symbols) {
  auto name = op.get<SymbolRefAttr>("reducer", op.get<SymbolRefAttr>("comparator"));
  auto callee = symbols.lookupNearestSymbolFrom<FuncOp>(op, name);
  return require(callee && callee.getBody().hasOneBlock(),
                 "refers to {0}, which is not a function of one block", name);
}

void addCalleeVerifiers(Verifiers &verifiers) {
  verifiers.addForCallees<BatchFunctionOp, XlaCallModuleOp>(checkExists);
  verifiers.addForCallees<PartitionedCallOp, StatefulPartitionedCallOp, TPUPartitionedCallOp,
                          LegacyCallOp>(checkCall);
  verifiers.addForCallees<XlaVariadicReduceV2Op, XlaVariadicSortOp>(checkSingleBlock);
  verifiers.addForCallees<IfOp, CaseOp>(checkBranches);
  verifiers.addForCallees<WhileOp>(checkLoop);
  verifiers.addForCallees<XlaReduceWindowOp, XlaSelectAndScatterOp>(checkBinaryFunctions);
}

} // namespace skerry::tf
