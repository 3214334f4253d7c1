#include "backends/tflite/legalize/fake_quant_pairs.h"

#include "backends/tflite/legalize/lowering.h"
#include "reference/evaluate.h"
#include "rewrite/match.h"

namespace skerry::legalize {

using namespace tf;

bool isFakeQuant(Operation *op) {
  return isa<FakeQuantWithMinMaxArgsOp, FakeQuantWithMinMaxVarsOp,
             FakeQuantWithMinMaxVarsPerChannelOp>(op);
}

static std::optional<Tensor> findCopiedConstant(Value value) {
  while (isa_and_present<IdentityOp, CastOp>(value.getDefiningOp()) && isFloat32(value))
    value = value.getDefiningOp()->getOperand(0);
  return isFloat32(value) ? findConstant(value) : std::nullopt;
}

static SmallVector<Range> findRanges(Operation *op) {
  if (auto fixed = dyn_cast<FakeQuantWithMinMaxArgsOp>(op))
    return {{fixed.getMin(), fixed.getMax()}};
  std::optional<Tensor> lows = findCopiedConstant(op->getOperand(1)),
                        highs = findCopiedConstant(op->getOperand(2));
  SmallVector<Range> ranges;
  if (lows && highs && lows->count() == highs->count())
    for (auto [low, high] : llvm::zip(lows->values<float>(), highs->values<float>()))
      ranges.push_back({low, high});
  return ranges;
}

QuantizedType findTrainedType(Operation *op, bool usesExactBits) {
  if (!isFakeQuant(op) || !isFloat32(op->getResult(0)))
    return nullptr;
  SmallVector<Range> ranges = findRanges(op);
  auto bits = TableOp(op).get<int64_t>("num_bits");
  if (ranges.empty() || bits < 2 || bits > 16 || !llvm::all_of(ranges, [](Range range) {
        return range.isFinite() && range.low <= range.high;
      }))
    return nullptr;
  std::optional<int64_t> axis;
  if (isa<FakeQuantWithMinMaxVarsPerChannelOp>(op)) {
    Shape shape = findShape(op->getResult(0)).value_or(Shape());
    if (shape.empty() || shape.back() != std::ssize(ranges))
      return nullptr;
    axis = std::ssize(shape) - 1;
  }
  IntegerFormat format{.bits = bits <= 4   ? 4U
                               : bits <= 8 ? 8U
                                           : 16U,
                       .isSigned = false,
                       .isNarrow = TableOp(op).get<bool>("narrow_range")};
  if (usesExactBits)
    format.usedBits = bits;
  return format.fit(op->getContext(), ranges, axis);
}

/// Takes a fake quantization out of the `tfl.custom_tf` that kept it from being folded.
static void unwrap(tfl::CustomTfOp wrapper) {
  Region &body = wrapper->getRegion(0);
  if (!body.hasOneBlock() || !llvm::hasNItems(body.front(), 2))
    return;
  Operation *op = &body.front().front();
  if (!isFakeQuant(op) || !llvm::equal(op->getOperands(), body.getArguments()) ||
      wrapper->getNumOperands() != op->getNumOperands() || wrapper->getNumResults() != 1)
    return;
  op->moveBefore(wrapper);
  op->setOperands(wrapper->getOperands());
  op->getResult(0).setType(wrapper.getResult().getType());
  wrapper->replaceAllUsesWith(op);
  wrapper->erase();
}

void annotateFakeQuant(FuncOp function, bool usesExactBits) {
  function.walk(unwrap);
  function.walk([&](Operation *op) {
    if (QuantizedType type = findTrainedType(op, usesExactBits);
        type && !tfl::findSoleQuantize(op->getResult(0)))
      tfl::insertPair(op->getResult(0), type);
  });
}

static Value emitPair(Value input, QuantizedType type, Emitter &e) {
  OpBuilder builder(e.getContext());
  builder.setInsertionPointToEnd(&e.getDraft());
  return tfl::createDequantize(builder, tfl::createQuantize(builder, input, type));
}

/// The folder leaves fake quantization alone, as its range would be lost. Here a pair holds that.
static Outcome foldOnConstant(TableOp op, Emitter &e) {
  Tensors operands;
  for (Value operand : op->getOperands()) {
    std::optional<Tensor> constant = findCopiedConstant(operand);
    if (!constant)
      return {};
    operands.push_back(*constant);
  }
  std::optional<Tensors> rounded = SKERRY_TRY(evaluate(op, operands));
  return rounded ? e.constant(rounded->front()) : Outcome();
}

static Outcome moveBeforePair(TableOp op, Emitter &e) {
  Value input = tfl::findBeforePair(op.getOperand(0));
  std::optional<Ints> target = findInts(op.getOperand(1));
  if (!input || !target || !isRanked(input))
    return {};
  // Nothing may be rounded twice at run time.
  Value moved = e.remake(op, {input, op.getOperand(1)});
  if (!isRanked(moved) ||
      (!isConstant(moved) && (isConstant(input) || !op.getOperand(0).hasOneUse())))
    return {};
  QuantizedType type = quantizedTypeOf(tfl::findQuantizedSource(op.getOperand(0)));
  if (isa<TransposeOp>(op.getOperation()))
    return emitPair(moved, transposed(type, *target), e);
  type = reshaped(type, shapeOf(input), shapeOf(moved));
  return type ? emitPair(moved, type, e) : Outcome();
}

static Outcome moveBeforeFakeQuant(TableOp op, Emitter &e) {
  auto rounding = findSoleProducer<FakeQuantWithMinMaxVarsOp>(op.getOperand(0));
  if (!rounding)
    return {};
  Value moved = e.copyAsDeclared(op, {rounding.getInputs(), op.getOperand(1)}).front();
  Value result = e.copyAsDeclared(rounding, {moved, rounding.getMin(), rounding.getMax()}).front();
  result.setType(moved.getType());
  return result;
}

void addFakeQuantLayoutRules(Rules &rules) {
  rules.add<FakeQuantWithMinMaxArgsOp, FakeQuantWithMinMaxVarsOp,
            FakeQuantWithMinMaxVarsPerChannelOp>(foldOnConstant);
  rules.add<ReshapeOp, TransposeOp>(moveBeforePair);
  rules.add<ReshapeOp, TransposeOp>(moveBeforeFakeQuant);
}

void addFakeQuantPairRules(Rules &rules) {
  rules.add<FakeQuantWithMinMaxArgsOp, FakeQuantWithMinMaxVarsOp>(
      [](TableOp op, Emitter &e) -> Outcome {
        QuantizedType type = findTrainedType(op, false);
        return type ? emitPair(op.getOperand(0), type, e) : Outcome();
      });
}

} // namespace skerry::legalize
