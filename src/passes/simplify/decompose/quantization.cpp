#include "passes/simplify/decompose/decompositions.h"

namespace skerry::simplify {

using namespace tf;

/// Rounds to the nearest of evenly spaced levels between `low` and `high`, which move a little so
/// that zero is a level.
static Outcome roundToLevels(TableOp op, Term low, Term high, Emitter &e) {
  auto bits = op.get<int64_t>("num_bits");
  if (bits < 2 || bits > 16)
    return {};
  double lowest = op.get<bool>("narrow_range"), highest = (1 << bits) - 1;
  auto round = [](Term x) { return apply<FloorOp>(x + 0.5); };
  Term step = divide(high - low, highest - lowest);
  Term perStep = apply<DivNoNanOp>(scalarLike(highest - lowest, low), high - low);
  Term zero = round(
      apply<MaximumOp>(apply<MinimumOp>(lowest - apply<DivNoNanOp>(low, step), highest), lowest));
  Term first = (lowest - zero) * step, last = (highest - zero) * step;
  return round((e.make<ClipByValueOp>({op.getOperand(0), first, last}) - first) * perStep) * step +
         first;
}

static Outcome fakeQuantByAttributes(FakeQuantWithMinMaxArgsOp op, Emitter &e) {
  return roundToLevels(op, e.number(op.getMin(), DType::F32), e.number(op.getMax(), DType::F32), e);
}

static Outcome fakeQuantByOperands(FakeQuantWithMinMaxVarsOp op, Emitter &e) {
  return roundToLevels(op, e.term(op.getMin()), e.term(op.getMax()), e);
}

static Outcome dequantize(DequantizeOp op, Emitter &e) {
  DType dtype = dtypeOf(op.getInput());
  if (op.getMode() != "MIN_COMBINED" || op.getAxis() != -1 || op.getNarrowRange() ||
      (dtype != DType::QI8 && dtype != DType::QU8))
    return {};
  Term levels = e.cast(op.getInput(), DType::F32);
  if (dtype == DType::QI8)
    levels = levels + 128.0;
  Term step = divide(e.term(op.getMaxRange()) - op.getMinRange(), 255.0);
  return e.cast(levels * step + op.getMinRange(), dtypeOf(op.getOutput()));
}

void addQuantizationDecompositions(RuleSet &rules) {
  rules.add(fakeQuantByAttributes);
  rules.add(fakeQuantByOperands);
  rules.add(dequantize);
}

} // namespace skerry::simplify
