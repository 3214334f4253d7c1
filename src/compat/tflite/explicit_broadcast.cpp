// Broadcasts an op's operands explicitly where their rank is above what its kernel can broadcast.
#include "backends/tflite/legalize/lowering.h"
#include "compat/tflite/rules.h"
#include "dialects/tfl/builtin.h"

namespace skerry::compat {

using namespace tfl;

static bool hasStaticShapeOf(Value value, Value model) {
  return isStatic(shapeOf(value)) && shapeOf(value) == shapeOf(model);
}

/// Whether all operands of `op` certainly have the shape of its result.
static bool isBroadcast(TableOp op) {
  auto first = op.getOperand(0).getDefiningOp<BroadcastToOp>();
  return llvm::all_equal(op->getOperands()) || llvm::all_of(op->getOperands(), [&](Value operand) {
           auto source = operand.getDefiningOp<BroadcastToOp>();
           return hasStaticShapeOf(operand, op.getResult()) ||
                  (first && source && source.getShape() == first.getShape());
         });
}

/// The shape that `values` broadcast to.
static Value commonShape(ArrayRef<Value> values, Emitter &e) {
  auto vectorType = [&](int64_t size) {
    return RankedTensorType::get(size, IntegerType::get(e.getContext(), 64));
  };
  Value common;
  for (Value value : values) {
    Value shape = isStatic(shapeOf(value)) ? e.constant(Tensor::vector<int64_t>(shapeOf(value)))
                                           : e.make<ShapeOp>(vectorType(rankOf(value)), value);
    int64_t size = common ? std::max(shapeOf(common)[0], rankOf(value)) : 0;
    common = common ? e.make<BroadcastArgsOp>(vectorType(size), {common, shape}) : shape;
  }
  return common;
}

static Outcome broadcastOperands(TableOp op, Emitter &e) {
  Value result = op.getResult();
  if (!isRanked(result) || !llvm::all_of(op->getOperands(), isRanked) ||
      rankOf(result) <= Builtin::of(op)->maxBroadcastRank || isBroadcast(op))
    return {};
  SmallVector<Value> operands(op->getOperands()), sources = operands;
  // With a condition last, the ops for the other two are those that computing it needed too.
  std::rotate(sources.begin(), sources.end() - 2, sources.end());
  if (isStatic(shapeOf(result)) &&
      llvm::all_of(operands, [](Value operand) { return isStatic(shapeOf(operand)); }))
    sources = {result};
  Value shape = commonShape(sources, e);
  for (Value &operand : operands)
    if (!hasStaticShapeOf(operand, result))
      operand = e.make<BroadcastToOp>(
          makeTensorType(findShape(result), getElementTypeOrSelf(operand)), {operand, shape});
  return e.remake(op, operands);
}

/// SELECT is the older op.
static Outcome selectWithoutBroadcast(SelectV2Op op, Emitter &e) {
  bool isPlain = isRanked(op.getResult()) && llvm::all_of(op->getOperands(), [&](Value operand) {
                   return isRanked(operand) && hasStaticShapeOf(operand, op.getResult());
                 });
  return isPlain ? direct<SelectOp>(op, e) : Outcome();
}

void addExplicitBroadcastRules(Rules &rules) {
  rules.add(selectWithoutBroadcast);
  for (const OpSpec &spec : kOps)
    if (const Builtin *builtin = Builtin::of(spec);
        builtin && builtin->maxBroadcastRank != kMaxRank && &spec != &SelectOp::spec())
      rules.add(spec, broadcastOperands);
}

} // namespace skerry::compat
