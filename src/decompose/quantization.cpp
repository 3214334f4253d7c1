#include "decompose/decompositions.h"

namespace skerry::decompose {

using namespace tf;

static Term round(Term x) { return apply<FloorOp>(x + 0.5); }

Expected<FakeQuantLevels> FakeQuantLevels::of(TableOp op, Emitter &e) {
  auto bits = op.get<int64_t>("num_bits");
  if (bits < 2 || bits > 16)
    return fail("it needs 2 to 16 bits");
  auto bound = [&](unsigned position, StringRef name) {
    return op->getNumOperands() > 1 ? e.term(op.getOperand(position))
                                    : e.number(op.get<float>(name), DType::F32);
  };
  Term low = bound(1, "min"), high = bound(2, "max");
  double lowest = op.get<bool>("narrow_range"), highest = (1 << bits) - 1;
  Term step = divide(high - low, highest - lowest);
  Term zero = round(
      apply<MaximumOp>(apply<MinimumOp>(lowest - apply<DivNoNanOp>(low, step), highest), lowest));
  return FakeQuantLevels{(lowest - zero) * step, (highest - zero) * step, step,
                         apply<DivNoNanOp>(scalarLike(highest - lowest, low), high - low)};
}

static Outcome fakeQuant(TableOp op, Emitter &e) {
  auto [first, last, step, perStep] = SKERRY_TRY(FakeQuantLevels::of(op, e));
  return round((e.make<ClipByValueOp>({op.getOperand(0), first, last}) - first) * perStep) * step +
         first;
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
  rules.add<FakeQuantWithMinMaxArgsOp, FakeQuantWithMinMaxVarsOp>(fakeQuant);
  rules.add(dequantize);
}

} // namespace skerry::decompose
