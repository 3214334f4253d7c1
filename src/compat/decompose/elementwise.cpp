// Arithmetic and quantization, as TensorFlow's own pass spells them.
#include "compat/decompose/formulas.h"

namespace skerry::compat {

using namespace tf;

using decompose::isZero;
using decompose::roundHalfUp;

static Term squaredDifference(Term x, Term y) {
  Term difference = x - y;
  return difference * (holdsComplex(x) ? apply<ConjOp>(difference) : difference);
}

/// A half goes to the even neighbour.
static Term roundToEven(Term x) {
  Emitter &e = *x.emitter;
  if (!isFloat(x))
    return apply<IdentityOp>(x);
  Term below = apply<FloorOp>(x), fraction = x - below;
  Term isPastHalf = apply<GreaterOp>(fraction, 0.5), isHalf = apply<EqualOp>(fraction, 0.5);
  Term isOdd = apply<EqualOp>(below - apply<FloorOp>(x * 0.5) * 2.0, 1.0);
  Term goesUp = apply<LogicalOrOp>(isPastHalf, apply<LogicalAndOp>(isHalf, isOdd));
  Term rounded = e.select(goesUp, below + 1.0, below);
  return e.select(isZero(rounded), scalarLike(0, x), rounded);
}

static Term selu(Term x) {
  return x.emitter->select(apply<GreaterOp>(x, 0.0), x * decompose::kSeluScale,
                           (apply<ExpOp>(x) - 1.0) * decompose::kSeluLimit);
}

static Outcome l2Loss(L2LossOp op, Emitter &e) {
  Term x = e.term(op.getT());
  return isRanked(x)
             ? divide(e.make<SumOp>({x * x, int64Vector(axesBetween(0, rankOf(x)), e)}), 2.0)
             : Outcome();
}

static Outcome fakeQuant(TableOp op, Emitter &e) {
  auto [first, last, step, perStep] = SKERRY_TRY(decompose::FakeQuantLevels::of(op, e));
  return roundHalfUp((e.make<ClipByValueOp>({op.getOperand(0), first, last}) - first) * perStep) *
             step +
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

void addElementwiseFormulas(RuleSet &rules) {
  rules.add<AddOp>(onNumbers([](Term x, Term y) { return x + y; }));
  rules.add<SquareOp>(onNumbers([](Term x) { return x * x; }));
  rules.add<SquaredDifferenceOp>(onNumbers(squaredDifference));
  rules.add<IsFiniteOp>(onNumbers([](Term x) { return isZero(apply<SubOp>(x, x)); }));
  rules.add<RoundOp, RintOp>(onNumbers(roundToEven));
  rules.add<SeluOp>(onNumbers(selu));
  rules.add(l2Loss);
  rules.add<SqrtGradOp>(onNumbers(decompose::sqrtGradient));
  rules.add<RsqrtGradOp>(onNumbers(decompose::rsqrtGradient));
  rules.add<FakeQuantWithMinMaxArgsOp, FakeQuantWithMinMaxVarsOp>(fakeQuant);
  rules.add(dequantize);
}

} // namespace skerry::compat
