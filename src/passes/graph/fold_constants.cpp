#include "dialects/tf/ops.h"
#include "passes/graph/infer_function.h"
#include "passes/graph/passes.h"
#include "passes/rewrite/rules.h"

namespace skerry::graph {

#define GEN_PASS_DEF_FOLDCONSTANTS
#include "passes/graph/passes.h.inc"

namespace {

using namespace tf;

/// The operand that `result` always equals, or null.
Value findEqualOperand(OpResult result, ShapeAnalysis &shapes) {
  Operation *op = result.getOwner();
  if (op->getNumOperands() <= result.getResultNumber())
    return nullptr;
  Value operand = op->getOperand(result.getResultNumber());
  if (isa<tf_type::RefType>(getElementTypeOrSelf(operand)) || dtypeOf(operand) != dtypeOf(result))
    return nullptr; // an op on a reference reads it, at that moment
  if (isa<IdentityOp, IdentityNOp, SnapshotOp, StopGradientOp, PreventGradientOp, CheckNumericsOp,
          EnsureShapeOp, PlaceholderWithDefaultOp, CastOp>(op))
    return operand;
  if (isa<ReshapeOp, SqueezeOp, BroadcastToOp, TileOp, PadOp, PadV2Op, MirrorPadOp, SliceOp>(op))
    return shapes.haveSameShape(operand, result) ? operand : nullptr;
  return nullptr;
}

void simplify(Operation *op, ShapeAnalysis &shapes) {
  for (OpResult result : op->getResults()) {
    if (result.use_empty() || isConstant(result))
      continue;
    if (Value operand = findEqualOperand(result, shapes)) {
      // The op may be all that tells the shape, which an argument's type cannot take over.
      Type refined = refineType(operand.getType(), result.getType());
      if (isa<OpResult>(operand))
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

struct FoldConstants : impl::FoldConstantsBase<FoldConstants> {
  using Base::Base;

  void runOnOperation() override {
    ShapeAnalysis shapes;
    if (failed(inferFunction(getOperation(), shapes)))
      return signalPassFailure();
    // Backwards, so that only the last value of a constant computation becomes an attribute.
    SmallVector<Operation *> ops;
    getOperation().walk([&](Operation *op) {
      if (isTfOp(op))
        ops.push_back(op);
    });
    for (Operation *op : llvm::reverse(ops))
      simplify(op, shapes);
    updateResultTypes(getOperation());
  }
};

} // namespace
} // namespace skerry::graph
