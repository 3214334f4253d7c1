// The arithmetic that TOSA lacks, or has only for some operands.
#include "backends/tosa/mappings.h"

#include <numbers>

namespace skerry::to_tosa {

using namespace tf;
using decompose::formula;
using decompose::isZero;

static Term reciprocal(Term x) {
  return isConstant(x) ? 1.0 / x : emitElementwise(*x.emitter, "reciprocal", dtypeOf(x), x);
}

static Term isOdd(Term whole) {
  return apply<NotEqualOp>(apply<FloorOp>(whole * 0.5) * 2.0, whole);
}

/// Whether `op`, or one of the next few after it, rounds or compares.
static bool leadsToStep(Operation *op, int steps = 4) {
  if (op->getNumResults() != 1)
    return false;
  return isa<FloorOp, CeilOp>(op) || isTosaOp(op, "floor") || isTosaOp(op, "ceil") ||
         !isFloat(op->getResult(0)) ||
         (steps > 1 && llvm::any_of(op->getUsers(),
                                    [&](Operation *user) { return leadsToStep(user, steps - 1); }));
}

/// 49 * (1 / 49) is below 1, so a quotient that is about to be rounded or compared is checked for
/// being whole.
static Outcome quotient(TableOp op, Emitter &e) {
  if (!isFloat(op.getResult()))
    return {};
  Term x = e.term(op.getOperand(0)), y = e.term(op.getOperand(1));
  if (dtypeOf(y) == DType::F16) // which cannot hold the reciprocal of a usual epsilon
    return e.cast(e.cast(x, DType::F32) / e.cast(y, DType::F32), DType::F16);
  std::optional<Tensor> divisor = findConstant(y);
  Term inverse = divisor ? 1.0 / y : e.term(nullptr);
  if (!inverse || !isConstant(inverse))
    inverse = emitElementwise(e, "reciprocal", dtypeOf(y), y);
  Term near = x * inverse;
  if (!leadsToStep(op))
    return near;
  Term whole = decompose::roundHalfUp(near);
  return e.select(apply<EqualOp>(whole * y, x), whole, near);
}

static Term remainder(Term x, Term y) {
  Emitter &e = *x.emitter;
  if (!isFloat(x))
    return x - e.cast(e.cast(divide(x, y), DType::I32) * e.cast(y, DType::I32), dtypeOf(x));
  Term ratio = x / y;
  Term whole = e.select(apply<LessOp>(ratio, 0.0), apply<CeilOp>(ratio), apply<FloorOp>(ratio));
  // An infinite `y` leaves `x` as it is.
  return e.select(apply<LessOp>(apply<AbsOp>(x), apply<AbsOp>(y)), x, x - whole * y);
}

static Term roundToEven(Term x) {
  if (!isFloat(x))
    return x;
  Term below = apply<FloorOp>(x), rest = x - below;
  Term goesUp =
      x.emitter->select(apply<EqualOp>(rest, 0.5), isOdd(below), apply<GreaterOp>(rest, 0.5));
  return x.emitter->select(goesUp, below + 1.0, below);
}

/// By the bits of the exponent. Beyond 31, only 0, 1 and -1 do not overflow, and for those only
/// its lowest bit matters.
static Term raiseInteger(Term x, Term y) {
  Emitter &e = *x.emitter;
  Term exponent = apply<MinimumOp>(y, apply<BitwiseAndOp>(y, 1.0) + 62.0), power = scalarLike(1, x);
  for (int bit = 1; bit < 64; bit *= 2, x = x * x)
    power = e.select(isZero(apply<BitwiseAndOp>(exponent, bit * 1.0)), power, power * x);
  return power;
}

/// TOSA's own takes only a positive base.
static Term power(Term x, Term y) {
  Emitter &e = *x.emitter;
  std::optional<double> count = findUniform(y);
  if (count && *count >= 1 && *count <= 64 && *count == std::floor(*count) &&
      keepsShape(y, shapeOf(x)))
    return decompose::raiseToCount(x, static_cast<uint64_t>(*count));
  if (!isFloat(x))
    return raiseInteger(x, y);
  Term one = scalarLike(1, x), positive = e.select(isZero(x), one, apply<AbsOp>(x));
  Term ofZero = e.select(apply<GreaterOp>(y, 0.0), scalarLike(0, x),
                         e.select(isZero(y), one, scalarLike(INFINITY, x)));
  Term size = e.select(isZero(x), ofZero, emitElementwise(e, "pow", dtypeOf(x), {positive, y}));
  Term sign = e.select(apply<EqualOp>(apply<FloorOp>(y), y), e.select(isOdd(y), -one, one),
                       scalarLike(NAN, x));
  return e.select(apply<LessOp>(x, 0.0), size * sign, size);
}

/// The polynomial is formula 4.4.49 of Abramowitz and Stegun, which is within 2e-8 up to 1.
static Term angle(Term y, Term x) {
  Emitter &e = *x.emitter;
  Term up = apply<AbsOp>(y), across = apply<AbsOp>(x), longer = apply<MaximumOp>(up, across);
  Term slope = e.select(apply<EqualOp>(up, across), e.cast(apply<NotEqualOp>(up, 0.0), dtypeOf(x)),
                        apply<MinimumOp>(up, across) / longer);
  Term turn = slope * polynomial(slope * slope,
                                 {0.0028662257, -0.0161657367, 0.0429096138, -0.0752896400,
                                  0.1065626393, -0.1420889944, 0.1999355085, -0.3333314528, 1});
  auto isNegative = [](Term z) { // as -0 is too
    return apply<LogicalOrOp>(apply<LessOp>(z, 0.0), apply<LessOp>(reciprocal(z), 0.0));
  };
  turn = e.select(apply<GreaterOp>(up, across), std::numbers::pi / 2 - turn, turn);
  turn = e.select(isNegative(x), std::numbers::pi - turn, turn);
  return e.select(isNegative(y), -turn, turn);
}

static Outcome magnitude(ComplexAbsOp op, Emitter &e) {
  DType dtype = dtypeOf(op.getResult());
  Term real = e.make<RealOp>(dtype, op.getX()), imaginary = e.make<ImagOp>(dtype, op.getX());
  return apply<SqrtOp>(real * real + imaginary * imaginary);
}

void addFloatFormulas(Rules &rules) {
  rules.add<DivOp, RealDivOp>(quotient);
  rules.add<TruncateModOp>(formula(remainder));
  rules.add<RoundOp>(formula(roundToEven));
  rules.add<PowOp>(formula(power));
  rules.add<Atan2Op>(formula(angle));
  rules.add(magnitude);
  rules.add<SqrtOp>(formula([](Term x) { return reciprocal(apply<RsqrtOp>(x)); }));
  // Unlike exp(x) - 1, this keeps its digits near zero.
  rules.add<Expm1Op>(
      formula([](Term x) { return apply<TanhOp>(x * 0.5) * (apply<ExpOp>(x) + 1.0); }));
}

} // namespace skerry::to_tosa
