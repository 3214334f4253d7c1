#include "passes/lower/lowering.h"

namespace skerry::lower {

using namespace tf;

/// TFLite divides no int64, but has their exact remainder. So this takes away multiples of `y` that
/// float32 estimates from below, 19 bits at a time, until what is left is small enough to round.
static Term floorDivide64(Term x, Term y) {
  Emitter &e = *x.emitter;
  auto real = [&](Value value) { return e.cast(value, DType::F32); };
  Term divisor = real(y), quotient = e.number(0, DType::I64);
  for (int step = 0; step < 3; ++step) {
    Term part = e.cast(real(x) / divisor * (1 - 0x1p-20), DType::I64);
    quotient = quotient + part;
    x = x - part * y;
  }
  return quotient +
         e.cast(apply<RoundOp>((real(x) - real(apply<FloorModOp>(x, y))) / divisor), DType::I64);
}

static Outcome floorDiv(FloorDivOp op, Emitter &e) {
  Term x = e.term(op.getX()), y = e.term(op.getY());
  // TFLite's FLOOR_DIV stops the model at a zero divisor, where TensorFlow gives an infinity.
  if (isFloat(x))
    return apply<FloorOp>(x / y);
  return dtypeOf(x) == DType::I64 ? floorDivide64(x, y) : Outcome();
}

/// 1 where dividing `x` by `y` rounds differently toward zero than downward, and 0 elsewhere.
static Term roundsUp(Term x, Term y) {
  Term signsDiffer = apply<NotEqualOp>(apply<LessOp>(x, 0.0), apply<LessOp>(y, 0.0));
  return x.emitter->cast(
      apply<LogicalAndOp>(signsDiffer, apply<NotEqualOp>(apply<FloorModOp>(x, y), 0.0)),
      dtypeOf(x));
}

static Outcome truncatingDiv(TableOp op, Emitter &e) {
  Term x = e.term(op.getOperand(0)), y = e.term(op.getOperand(1));
  if (dtypeOf(x) == DType::I64)
    return apply<FloorDivOp>(x, y) + roundsUp(x, y);
  if (!isFloat(x) || !isa<TruncateDivOp>(op.getOperation()))
    return {};
  Term quotient = x / y;
  return e.select(apply<LessOp>(quotient, 0.0), apply<CeilOp>(quotient), apply<FloorOp>(quotient));
}

/// The remainder that has the sign of `x`.
static Term truncatingMod(Term x, Term y) {
  if (isFloat(x))
    return apply<SignOp>(x) * apply<FloorModOp>(apply<AbsOp>(x), apply<AbsOp>(y));
  return apply<FloorModOp>(x, y) - roundsUp(x, y) * y;
}

void addDivisionRules(Lowerings &rules) {
  rules.decompose.anyRank.add(floorDiv);
  rules.decompose.anyRank.add<DivOp, TruncateDivOp>(truncatingDiv);
  rules.decompose.anyRank.add<ModOp, TruncateModOp>(formula(truncatingMod));
  rules.legalize.anyRank.add<DivOp, RealDivOp, TruncateDivOp>(direct<tfl::DivOp>);
  rules.legalize.anyRank.add<FloorDivOp>(direct<tfl::FloorDivOp>);
  rules.legalize.anyRank.add<FloorModOp>(direct<tfl::FloorModOp>);
}

} // namespace skerry::lower
