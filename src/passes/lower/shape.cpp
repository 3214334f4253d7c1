#include "passes/lower/lowering.h"

namespace skerry::lower {

using namespace tf;

static Outcome forward(TableOp op, Emitter &) {
  return SmallVector<Value>(op->getOperands().take_front(op->getNumResults()));
}

static Outcome shapeOfEach(ShapeNOp op, Emitter &e) {
  SmallVector<Value> shapes;
  for (Value input : op->getOperands())
    shapes.push_back(e.make<ShapeOp>(dtypeOf(op.getResult()), input));
  return shapes;
}

static Outcome size(SizeOp op, Emitter &e) {
  return e.make<ProdOp>({e.make<ShapeOp>(dtypeOf(op.getResult()), op.getInput()), e.integer(0)});
}

static Outcome rank(RankOp op, Emitter &e) { return e.size(e.shape(op.getInput()), 0); }

static Rules::Function filledLike(double number) {
  return [=](TableOp op, Emitter &e) -> Outcome {
    return e.make<FillOp>({e.shape(op.getOperand(0)), e.number(number, dtypeOf(op.getResult()))});
  };
}

void addShapeDecompositions(Rules &rules) {
  rules.anyRank.add(shapeOfEach);
  rules.anyRank.add(size);
  rules.anyRank.add(rank);
  rules.anyRank.add<ZerosLikeOp>(filledLike(0));
  rules.anyRank.add<OnesLikeOp>(filledLike(1));
  // These only turn an answer into an error or a log line, which a .tflite has no way to give.
  rules.anyRank.add<AssertOp, NoOp, PrintV2Op, PrintOp>(forward);
}

static Outcome constant(ConstOp op, Emitter &e) {
  std::optional<Tensor> value = findConstant(op.getResult());
  if (!value)
    return fail("its value is not a plain tensor");
  return e.liteConstant(op.getValue(), typeOf(op.getContext(), *value));
}

/// Any op that keeps the order of the elements is a RESHAPE, which XNNPACK takes if its target is
/// constant. With one open dimension it can be, and the ops that computed the target die.
static Outcome reshapeToConstant(TableOp op, Emitter &e) {
  std::optional<Ints> target =
      isRanked(op.getResult()) ? findConstantTarget(shapeOf(op.getResult())) : std::nullopt;
  return target ? e.become<tfl::ReshapeOp>({op.getOperand(0), e.integers(*target)}) : Outcome();
}

static Outcome transpose(TransposeOp op, Emitter &e) {
  std::optional<Ints> order = findInts(op.getPerm());
  return e.become<tfl::TransposeOp>(
      {op.getX(), order ? e.integers(fromFront(*order, std::ssize(*order)))
                        : e.cast(op.getPerm(), DType::I32)});
}

static Outcome unfedPlaceholder(TableOp, Emitter &) {
  return fail("it is not an input of the signature");
}

static Outcome unsavedVariable(TableOp, Emitter &) {
  return fail("the model has no value for it, or assigns it; a GraphDef must be frozen");
}

void addShapeLegalizations(Rules &rules) {
  auto &any = rules.anyRank;
  any.add(constant);
  any.add<IdentityOp, IdentityNOp, SnapshotOp, StopGradientOp, PreventGradientOp, CheckNumericsOp,
          EnsureShapeOp, PlaceholderWithDefaultOp>(forward);
  any.add<ReshapeOp, ExpandDimsOp, SqueezeOp>(reshapeToConstant);
  any.add<ReshapeOp>(withInt32Indices<tfl::ReshapeOp>);
  any.add<ExpandDimsOp>(withInt32Indices<tfl::ExpandDimsOp>);
  any.add<SqueezeOp>(direct<tfl::SqueezeOp>);
  any.add(transpose);
  any.add<ShapeOp>(direct<tfl::ShapeOp>);
  any.add<FillOp>(direct<tfl::FillOp>);
  any.add<RangeOp>(direct<tfl::RangeOp>);
  any.add<BroadcastToOp>(withInt32Indices<tfl::BroadcastToOp>);
  any.add<BroadcastArgsOp>(direct<tfl::BroadcastArgsOp>);
  any.add<OneHotOp>(direct<tfl::OneHotOp>);
  any.add<PlaceholderOp, PlaceholderV2Op>(unfedPlaceholder);
  any.add<VarHandleOp, VariableV2Op, VariableOp>(unsavedVariable);
}

} // namespace skerry::lower
