// The verifiers of the `tf_executor` ops.
#include "dialects/tf_executor/ops.h"
#include "dialects/tf_type/compatibility.h"
#include "dialects/tf_type/types.h"

namespace skerry::tf_executor {

/// Whether a value of type `from` can arrive as `to`: a reference may become a plain value, but not
/// the reverse.
static bool canFlow(Type from, Type to) {
  return from == to ||
         (isa<TensorType>(from) && isa<TensorType>(to) && toDType(from) == toDType(to) &&
          (isRefType(from) || !isRefType(to)) && succeeded(verifyCompatibleShape(from, to)));
}

static LogicalResult verifyFlow(Operation *op, ValueRange inputs, ValueRange outputs) {
  for (Type from : inputs.getTypes())
    for (Type to : outputs.getTypes())
      if (!canFlow(from, to))
        return op->emitOpError("cannot pass ") << from << " on as " << to;
  return success();
}

static LogicalResult verifyControlsComeLast(Operation *op) {
  if (llvm::all_of(op->getOperands().drop_front(getDataOperands(op).size()), isControl))
    return success();
  return op->emitOpError("has a data operand after a control edge");
}

LogicalResult GraphOp::verify() {
  for (Operation &op : *getBody())
    if (op.getDialect() != (*this)->getDialect() || isa<GraphOp>(op))
      return op.emitOpError("cannot stand directly in a tf_executor.graph");
  return success();
}

LogicalResult FetchOp::verify() {
  if (failed(verifyControlsComeLast(*this)))
    return failure();
  if (!llvm::equal(getDataOperands(*this).getTypes(), getParentOp().getResultTypes(), canFlow))
    return emitOpError("does not match the results of its graph");
  return success();
}

LogicalResult IslandOp::verify() {
  return getBody()->args_empty() ? success() : emitOpError("cannot have block arguments");
}

LogicalResult YieldOp::verify() {
  if (llvm::any_of(getFetches(), isControl))
    return emitOpError("cannot yield a control edge");
  if (!llvm::equal(getOperandTypes(), getParentOp().getOutputs().getTypes()))
    return emitOpError("does not match the results of its island");
  return success();
}

LogicalResult SwitchOp::verify() { return verifyFlow(*this, getData(), getResults().drop_back()); }

LogicalResult SwitchNOp::verify() {
  if (getNumOuts() != getOutputs().size() || getOutputs().empty())
    return emitOpError("has ") << getOutputs().size() << " outputs, but says " << getNumOuts();
  return verifyFlow(*this, getData(), getOutputs());
}

LogicalResult MergeOp::verify() {
  if (getDataOperands(*this).empty())
    return emitOpError("needs a data operand");
  if (failed(verifyControlsComeLast(*this)))
    return failure();
  return verifyFlow(*this, getDataOperands(*this), getOutput());
}

LogicalResult EnterOp::verify() { return verifyFlow(*this, getData(), getOutput()); }
LogicalResult ExitOp::verify() { return verifyFlow(*this, getData(), getOutput()); }
LogicalResult LoopCondOp::verify() { return verifyFlow(*this, getInput(), getOutput()); }

LogicalResult NextIterationSourceOp::verify() {
  if (!getToken().hasOneUse() || !isa<NextIterationSinkOp>(*getToken().user_begin()))
    return emitOpError("needs exactly one NextIteration.Sink for its token");
  return success();
}

LogicalResult NextIterationSinkOp::verify() {
  auto source = getToken().getDefiningOp<NextIterationSourceOp>();
  if (!source)
    return emitOpError("needs the token of a NextIteration.Source");
  return verifyFlow(*this, getInput(), source.getOutput());
}

} // namespace skerry::tf_executor
