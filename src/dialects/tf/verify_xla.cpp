// Checks of the ops for XLA and TPUs.
#include "dialects/diagnostics.h"
#include "dialects/tf/verifiers.h"

#include "mlir/Parser/Parser.h"

namespace skerry::tf {

static Error checkPartitionedInput(TPUPartitionedInputV2Op op) {
  Ints dims = op.getPartitionDims();
  int64_t expected = op.getIsPacked() ? 1 : checkedElementCount(dims).value_or(0);
  return require((dims.empty() && !op.getIsPacked()) || expected == op->getNumOperands(),
                 "needs {0} operands", expected);
}

static Error checkExecuteAndUpdate(TPUExecuteAndUpdateVariablesOp op) {
  auto variables = llvm::count_if(
      op.getArgs(), [](Value operand) { return dtypeOf(operand) == DType::Resource; });
  auto fits = [&](const Ints &indices, int64_t lowest) {
    return std::ssize(indices) == variables &&
           llvm::all_of(indices, [&](int64_t index) { return index >= lowest; });
  };
  return require(fits(op.getDeviceVarReadsIndices(), 0) &&
                     fits(op.getDeviceVarUpdatesIndices(), -1),
                 "needs a position to read, and one to update or -1, for each variable");
}

static Error checkBroadcastHelper(XlaBroadcastHelperOp op) {
  std::optional<Ints> axes = findInts(op.getBroadcastDims());
  if (!axes || !isRanked(op.getLhs()) || !isRanked(op.getRhs()))
    return Error::success();
  auto [low, high] = std::minmax({rankOf(op.getLhs()), rankOf(op.getRhs())});
  return require(std::ssize(*axes) == low || (axes->empty() && low == high),
                 "needs an axis for each of the smaller operand's");
}

static Error checkWindows(TableOp op) {
  Value input = op.getOperand(0);
  for (auto [arg, operand] : llvm::zip(op.getSpec().operands, op->getOperands())) {
    if (arg.typeVariable != "Tindices" || !isRanked(input))
      continue;
    Shape expected = {rankOf(input)};
    if (arg.name == "padding")
      expected.push_back(2);
    if (isRanked(operand) && failed(verifyCompatibleShape(shapeOf(operand), expected)))
      return fail("needs '{0}' to have the shape {1}", arg.name, formatShape(expected));
  }
  return Error::success();
}

static Error checkDynamicSize(XlaSetDynamicDimensionSizeOp op) {
  std::optional<int64_t> axis = findInt(op.getDimIndex());
  return require(!axis || !isRanked(op.getInput()) || (*axis >= 0 && *axis < rankOf(op.getInput())),
                 "has no such axis");
}

static Error checkHostModule(_XlaHostComputeMlirOp op) {
  if (op.getHostMlirModule().empty())
    return Error::success();
  // MLIR loads no dialect while it verifies, so the text is parsed in a context of its own.
  MLIRContext context(op.getContext()->getDialectRegistry(), MLIRContext::Threading::DISABLED);
  OwningOpRef<ModuleOp> module;
  SKERRY_TRY(at("has an invalid host module", captureDiagnostics(&context, [&] {
                  module = parseSourceString<ModuleOp>(op.getHostMlirModule(), &context);
                  return success(static_cast<bool>(module));
                })));
  auto function = module->lookupSymbol<FuncOp>("host_func");
  return require(function && function.getNumArguments() == op->getNumOperands() &&
                     function.getNumResults() == op->getNumResults(),
                 "needs a @host_func with its own operands and results");
}

void addXlaVerifiers(Verifiers &verifiers) {
  verifiers.add(checkPartitionedInput);
  verifiers.add(checkExecuteAndUpdate);
  verifiers.add(checkBroadcastHelper);
  verifiers.add<XlaReduceWindowOp, XlaSelectAndScatterOp>(checkWindows);
  verifiers.add(checkDynamicSize);
  verifiers.add(checkHostModule);
}

} // namespace skerry::tf
