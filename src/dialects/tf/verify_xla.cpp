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
  return require(std::ssize(op.getDeviceVarReadsIndices()) == variables,
                 "needs a position to read, and one to update or -1, for each variable");
}

static Error checkBroadcastHelper(XlaBroadcastHelperOp op) {
  std::optional<Ints> axes = findInts(op.getBroadcastDims());
  if (!axes || !isRanked(op.getLhs()) || !isRanked(op.getRhs()))
    return Error::success();
  auto [low, high] = std::minmax({rankOf(op.getLhs()), rankOf(op.getRhs())});
  if (axes->empty() && low == high)
    return Error::success();
  std::optional<Ints> distinct = normalizeAxes(*axes, high);
  return require(std::ssize(*axes) == low && distinct && std::ssize(*distinct) == low,
                 "needs an axis of the larger operand for each of the smaller one's");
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
  verifiers.add(checkHostModule);
}

} // namespace skerry::tf
