// Cancels reshapes and transposes.
#include "passes/lite/optimizations.h"

namespace skerry::lite {

using namespace tfl;

Outcome reshapeTo(Value value, Type type, Emitter &e) {
  std::optional<Ints> target = findConstantTarget(cast<ShapedType>(type).getShape());
  return target ? e.make<ReshapeOp>(type, {value, e.integers(*target)}) : Outcome();
}

static Outcome simplifyReshape(ReshapeOp op, Emitter &e) {
  // Equal types prove equal shapes if at most one size is open, as the element count fixes that
  // one.
  if (op.getInput().getType() == op.getResult().getType() &&
      findConstantTarget(shapeOf(op.getResult())))
    return op.getInput();
  Operation *previous = op.getInput().getDefiningOp();
  if (!isa_and_present<ReshapeOp, SqueezeOp, ExpandDimsOp>(previous))
    return {};
  return e.become<ReshapeOp>({previous->getOperand(0), op.getShape()});
}

std::optional<Ints> findOrder(TransposeOp op) {
  std::optional<Ints> order = op && isRanked(op.getInput()) ? findInts(op.getPerm()) : std::nullopt;
  if (!order || !std::ranges::is_permutation(*order, axesBetween(0, rankOf(op.getInput()))))
    return std::nullopt;
  return order;
}

static Outcome simplifyTranspose(TransposeOp op, Emitter &e) {
  std::optional<Ints> order = findOrder(op);
  if (!order)
    return {};
  if (llvm::is_sorted(*order))
    return op.getInput();
  auto previous = op.getInput().getDefiningOp<TransposeOp>();
  if (std::optional<Ints> first = findOrder(previous); first && first->size() == order->size())
    return e.become<TransposeOp>({previous.getInput(), e.integers(permuted(*first, *order))});
  if (keepsElementOrder(shapeOf(op.getInput()), *order))
    return reshapeTo(op.getInput(), op.getResult().getType(), e);
  return {};
}

/// A dense layer needs no reshape to flatten its input. The one that is left after it often cancels
/// the one that restores the shape.
static Outcome sinkFlattening(FullyConnectedOp op, Emitter &e) {
  auto flatten = op.getInput().getDefiningOp<ReshapeOp>();
  if (!flatten || op->getNumResults() != 1 || !isRanked(flatten.getInput()) ||
      !op.getResult().hasOneUse() || !isa<ReshapeOp>(*op.getResult().user_begin()))
    return {};
  Shape shape(shapeOf(flatten.getInput()));
  int64_t depth = shapeOf(op.getFilter()).empty() ? kOpenDim : shapeOf(op.getFilter()).back();
  if (shape.size() < 2 || depth == kOpenDim || shape.back() != depth ||
      shapeOf(op.getResult()).empty())
    return {};
  shape.back() = shapeOf(op.getResult()).back();
  Type type = makeTensorType(shape, getElementTypeOrSelf(op.getResult()));
  Value dense = e.makeAll(op.getSpec(), type, {flatten.getInput(), op.getFilter(), op.getBias()},
                          {{"keep_num_dims", shape.size() > 2}}, op)
                    .front();
  return reshapeTo(dense, op.getResult().getType(), e);
}

void addLayoutRules(Rules &rules) {
  rules.add(simplifyReshape);
  rules.add(simplifyTranspose);
  rules.add(sinkFlattening);
}

} // namespace skerry::lite
