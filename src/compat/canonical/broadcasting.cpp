// Folds a `Tile` or a `BroadcastTo` into a user whose implicit broadcast has the same effect.
#include "compat/canonical/forms.h"

namespace skerry::compat {

using namespace tf;

void addForBroadcastingOps(RuleSet &rules, const RuleSet::Function &rule) {
  for (const OpSpec &spec : kOps)
    if (spec.has(OpSpec::Elementwise) && spec.operands.size() > 1)
      rules.add(spec, rule);
}

/// The shape that the operands broadcast to, but for their last `own` axes.
static std::optional<Dims> broadcastAll(ValueRange operands, size_t own) {
  std::optional<Dims> shape = Dims();
  for (Value operand : operands)
    shape = shape ? broadcast(*shape, toDims(shapeOf(operand).drop_back(own))) : std::nullopt;
  return shape;
}

template <typename Op>
Outcome absorbRepetition(TableOp op, Emitter &e) {
  // A product of matrices broadcasts only their batches.
  size_t own = isa<BatchMatMulV2Op, BatchMatMulV3Op>(op.getOperation()) ? 2 : 0;
  SmallVector<Value> operands(op->getOperands());
  auto isPlain = [&](Value value) { return hasStaticShape(value) && shapeOf(value).size() >= own; };
  std::optional<Dims> shape =
      llvm::all_of(operands, isPlain) ? broadcastAll(operands, own) : std::nullopt;
  if (!shape)
    return {};
  for (Value &operand : operands) {
    auto repetition = findProducer<Op>(operand);
    Value source = repetition ? repetition.getInput() : nullptr;
    if (!source || !isPlain(source) || !keepsShape(source, shapeOf(operand)) ||
        shapeOf(source).take_back(own) != shapeOf(operand).take_back(own))
      continue;
    Value repeated = std::exchange(operand, source);
    if (broadcastAll(operands, own) != shape)
      operand = repeated;
  }
  return llvm::equal(operands, op->getOperands()) ? Outcome() : e.copyAsDeclared(op, operands);
}

template Outcome absorbRepetition<TileOp>(TableOp, Emitter &);
template Outcome absorbRepetition<BroadcastToOp>(TableOp, Emitter &);

} // namespace skerry::compat
