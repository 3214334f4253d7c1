// Divisions and remainders, which TFLite lacks for int64 and float64.
#include "backends/tflite/legalize/lowering.h"
#include "decompose/formulas.h"

namespace skerry::legalize {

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

static Outcome truncatingDiv(TableOp op, Emitter &e) {
  Term x = e.term(op.getOperand(0)), y = e.term(op.getOperand(1));
  return dtypeOf(x) == DType::I64 ? apply<FloorDivOp>(x, y) + decompose::roundsUp(x, y) : Outcome();
}

/// The int32 that the float64 `value` was cast from, or that it spells as a constant; or null.
static Value findInteger(Value value, Emitter &e) {
  if (auto cast = value.getDefiningOp<CastOp>())
    return dtypeOf(cast.getX()) == DType::I32 ? cast.getX() : nullptr;
  std::optional<double> number = findUniform(value);
  bool isWhole = number && *number == std::trunc(*number) && std::abs(*number) <= INT32_MAX;
  return isWhole ? e.cast(value, DType::I32) : Value();
}

/// The quotient of two int32 in `dtype`, rounded as the op `rounding` does it, or else toward zero.
static Term roundedQuotient(Term x, Term y, Operation *rounding, DType dtype) {
  Emitter &e = *x.emitter;
  if (!rounding)
    return e.cast(apply<TruncateDivOp>(x, y), dtype);
  Term below = apply<FloorDivOp>(x, y);
  if (isa<CeilOp>(rounding))
    below = below + e.cast(apply<NotEqualOp>(apply<FloorModOp>(x, y), 0.0), DType::I32);
  return e.cast(below, dtype);
}

/// What dividing the int32 `x` by zero in floating point gives, once it is cast to `dtype`.
static Term quotientByZero(Term x, DType dtype) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  Emitter &e = *x.emitter;
  if (dtype != DType::F32) // as x86 casts what does not fit
    return e.number(dtype == DType::I64 ? -0x1p63 : -0x1p31, dtype);
  Term bySign = e.constant(Tensor::vector<float>({-kInfinity, std::nanf(""), kInfinity}));
  return e.gather(bySign, apply<MaximumOp>(apply<MinimumOp>(x, 1.0), -1.0) + 1.0);
}

/// Python's `/` divides int32 in float64, which TFLite lacks. It is not needed where the quotient
/// at once becomes an integer or a float32.
static Outcome castQuotient(CastOp op, Emitter &e) {
  Operation *source = op.getX().getDefiningOp();
  Operation *rounding = isa_and_present<FloorOp, CeilOp>(source) ? source : nullptr;
  auto division = (rounding ? rounding->getOperand(0) : op.getX()).getDefiningOp<RealDivOp>();
  DType dtype = dtypeOf(op.getY());
  if (!division || dtypeOf(op.getX()) != DType::F64 ||
      (dtype != DType::F32 && !kIndexTypes.contains(dtype)))
    return {};
  Term x = e.term(findInteger(division.getX(), e)), y = e.term(findInteger(division.getY(), e));
  if (!x || !y)
    return {};
  if (!rounding && dtype == DType::F32)
    return e.cast(x, dtype) / e.cast(y, dtype);
  if (std::optional<double> divisor = findUniform(y); divisor && *divisor != 0 && *divisor != -1)
    return roundedQuotient(x, y, rounding, dtype);

  // Dividing integers by 0, or the lowest by -1, stops the model, where float64 gives a value.
  Term isZero = apply<EqualOp>(y, 0.0), isMinusOne = apply<EqualOp>(y, -1.0);
  Term harmless = e.select(apply<LogicalOrOp>(isZero, isMinusOne), e.integer(1), y);
  Term quotient = roundedQuotient(x, harmless, rounding, dtype);
  return e.select(isZero, quotientByZero(x, dtype), e.select(isMinusOne, -quotient, quotient));
}

void addDivisionRules(Lowerings &rules) {
  rules.decompose.anyRank.add(castQuotient);
  rules.decompose.anyRank.add(floorDiv);
  rules.decompose.anyRank.add<DivOp, TruncateDivOp>(truncatingDiv);
}

} // namespace skerry::legalize
