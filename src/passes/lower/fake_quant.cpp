// Fake quantization in float arithmetic. TFLite's own kernel has no narrow range and no channels.
#include "passes/lower/lowering.h"

namespace skerry::lower {

using namespace tf;

/// Rounds to the nearest of evenly spaced levels between `low` and `high`, which move a little so
/// that zero is a level.
static Outcome roundToLevels(TableOp op, Term low, Term high, Emitter &e) {
  auto bits = op.get<int64_t>("num_bits");
  if (bits < 2 || bits > 16)
    return fail("it needs 2 to 16 bits");
  double lowest = op.get<bool>("narrow_range"), highest = (1 << bits) - 1;
  auto clamp = [](Term x, Operand least, Operand most) {
    return apply<MaximumOp>(apply<MinimumOp>(x, most), least);
  };
  auto round = [](Term x) { return apply<FloorOp>(x + 0.5); };
  Term step = (high - low) / (highest - lowest);
  Term zero = round(clamp(lowest - apply<DivNoNanOp>(low, step), lowest, highest));
  Term first = (lowest - zero) * step, last = (highest - zero) * step;
  Term perStep = apply<DivNoNanOp>(e.number(highest - lowest, DType::F32), high - low);
  return round((clamp(e.term(op.getOperand(0)), first, last) - first) * perStep -
               round(-first * perStep)) *
         step;
}

static Outcome withAttributes(FakeQuantWithMinMaxArgsOp op, Emitter &e) {
  return roundToLevels(op, e.number(op.getMin(), DType::F32), e.number(op.getMax(), DType::F32), e);
}

static Outcome withOperands(TableOp op, Emitter &e) {
  return roundToLevels(op, e.term(op.getOperand(1)), e.term(op.getOperand(2)), e);
}

void addFakeQuantRules(Lowerings &rules) {
  rules.decompose.anyRank.add(withAttributes);
  rules.decompose.anyRank.add<FakeQuantWithMinMaxVarsOp, FakeQuantWithMinMaxVarsPerChannelOp>(
      withOperands);
}

} // namespace skerry::lower
