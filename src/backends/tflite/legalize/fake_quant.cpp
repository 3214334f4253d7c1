// Fake quantization in float arithmetic. TFLite's own kernel has no narrow range and no channels.
#include "backends/tflite/legalize/lowering.h"
#include "decompose/decompositions.h"

namespace skerry::legalize {

using namespace tf;

/// Counts steps from zero, as TensorFlow's kernel does, so that zero stays exact.
static Outcome roundToLevels(TableOp op, Emitter &e) {
  auto [first, last, step, perStep] = SKERRY_TRY(decompose::FakeQuantLevels::of(op, e));
  auto round = [](Term x) { return apply<FloorOp>(x + 0.5); };
  Term clamped = apply<MaximumOp>(apply<MinimumOp>(e.term(op.getOperand(0)), last), first);
  return round((clamped - first) * perStep - round(-first * perStep)) * step;
}

void addFakeQuantRules(Lowerings &rules) {
  rules.decompose.anyRank.add<FakeQuantWithMinMaxArgsOp, FakeQuantWithMinMaxVarsOp,
                              FakeQuantWithMinMaxVarsPerChannelOp>(roundToLevels);
}

} // namespace skerry::legalize
