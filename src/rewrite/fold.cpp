#include "rewrite/fold.h"

#include "dialects/tf/control_flow.h"
#include "dialects/tf_type/compatibility.h"
#include "rewrite/rules.h"

namespace skerry {

using namespace tf;

LogicalResult inferFunction(FuncOp function, ShapeAnalysis &shapes) {
  for (Block &block : function)
    if (failed(shapes.visit(block)))
      return failure();
  function.getBody().walk([&](Operation *op) {
    shapes.refineTypes(op->getResults());
    if (isLoop(op))
      for (Region &region : op->getRegions())
        shapes.refineTypes(region.getArguments());
  });
  updateResultTypes(function);
  return success();
}

/// The operand that `result` always equals, or null.
static Value findEqualOperand(OpResult result, ShapeAnalysis &shapes) {
  Operation *op = result.getOwner();
  if (op->getNumOperands() <= result.getResultNumber())
    return nullptr;
  if (isa<SelectOp, SelectV2Op>(op)) {
    std::optional<double> condition = findUniform(shapes[op->getOperand(0)].constant);
    Value chosen = condition ? op->getOperand(*condition != 0 ? 1 : 2) : nullptr;
    return chosen && shapes.haveSameShape(chosen, result) ? chosen : nullptr;
  }
  Value operand = op->getOperand(result.getResultNumber());
  if (isRefType(operand.getType()) || dtypeOf(operand) != dtypeOf(result))
    return nullptr; // an op on a reference reads it, at that moment
  if (isa<IdentityOp, IdentityNOp, SnapshotOp, StopGradientOp, PreventGradientOp, CheckNumericsOp,
          EnsureShapeOp, PlaceholderWithDefaultOp, CastOp>(op))
    return operand;
  if (isa<ToBoolOp, ReshapeOp, SqueezeOp, BroadcastToOp, TileOp, PadOp, PadV2Op, MirrorPadOp,
          SliceOp>(op))
    return shapes.haveSameShape(operand, result) ? operand : nullptr;
  if (auto gather = dyn_cast<GatherV2Op>(op);
      gather && isIota(gather.getIndices()) && gather.getBatchDims() == 0)
    return shapes.haveSameShape(operand, result) ? operand : nullptr;
  return nullptr;
}

static void simplify(Operation *op, ShapeAnalysis &shapes) {
  for (OpResult result : op->getResults()) {
    if (result.use_empty() || isConstant(result))
      continue;
    if (Value operand = findEqualOperand(result, shapes)) {
      // The op may be all that tells the shape. An argument's type cannot take that over, nor can
      // that of a value which also exists when the op's region does not run.
      Type refined = refineType(operand.getType(), result.getType());
      if (isa<OpResult>(operand) && operand.getParentBlock() == op->getBlock())
        operand.setType(refined);
      if (operand.getType() == refined)
        result.replaceAllUsesWith(operand);
    } else if (const std::optional<Tensor> &constant = shapes[result].constant) {
      OpBuilder builder(op);
      result.replaceAllUsesWith(
          createConstant(builder, op->getLoc(), toAttribute(op->getContext(), *constant)));
    }
  }
  if (isa<NoOp>(op) || (isa<CheckNumericsOp>(op) && op->use_empty()) || isOpTriviallyDead(op))
    op->erase();
}

LogicalResult foldFunction(FuncOp function) {
  ShapeAnalysis shapes;
  if (failed(inferFunction(function, shapes)))
    return failure();
  function.walk([&](Operation *op) {
    if (std::optional<unsigned> taken = isBranching(op) ? shapes.findTakenBranch(op) : std::nullopt)
      inlineBranch(op, op->getRegion(*taken));
  });
  // Backwards, so that only the last value of a constant computation becomes an attribute. An op
  // with regions comes after those in them, since it may be erased.
  SmallVector<Operation *> ops;
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isTfOp(op))
      ops.push_back(op);
  });
  for (Operation *op : llvm::reverse(ops))
    simplify(op, shapes);
  updateResultTypes(function);
  return success();
}

} // namespace skerry
