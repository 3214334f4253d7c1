// Lowers bitwise ops. TFLite has only exclusive or and the right shift, and those for at most 32
// bits.
#include "backends/tflite/legalize/lowering.h"
#include "decompose/formulas.h"

namespace skerry::legalize {

using namespace tf;

static bool isWide(Value value) { return sizeOf(dtypeOf(value)) == 8; }

static Term bitcast(Value value, DType dtype, Emitter &e) {
  return dtypeOf(value) == dtype ? e.term(value) : e.make<BitcastOp>(dtype, value);
}

/// The op on the two halves of each 64-bit element, which lie along a further axis.
static Outcome onHalves(TableOp op, Emitter &e) {
  if (!isWide(op.getResult()))
    return {};
  SmallVector<Value> halves;
  for (Value operand : op->getOperands())
    halves.push_back(bitcast(operand, DType::I32, e));
  Type type = UnrankedTensorType::get(getElementTypeOrSelf(halves.front()));
  return bitcast(e.makeAll(op.getSpec(), type, halves).front(), dtypeOf(op.getResult()), e);
}

/// The rule that computes `function` in int32, for the types whose bits fit into one.
static Rules::Function inInt32(Term (*function)(Term, Term)) {
  return [=](TableOp op, Emitter &e) -> Outcome {
    if (isWide(op.getResult()))
      return {};
    Term x = e.cast(op.getOperand(0), DType::I32), y = e.cast(op.getOperand(1), DType::I32);
    return e.cast(function(x, y), dtypeOf(op.getResult()));
  };
}

/// From `x + y = 2 * (x & y) + (x ^ y)`, with the lowest bits apart so that nothing overflows.
static Term bitwiseAnd(Term x, Term y) {
  Term high = apply<RightShiftOp>(x, 1.0), otherHigh = apply<RightShiftOp>(y, 1.0);
  return high + otherHigh - apply<BitwiseXorOp>(high, otherHigh) +
         apply<FloorModOp>(x, 2.0) * apply<FloorModOp>(y, 2.0);
}

static Term bitwiseOr(Term x, Term y) {
  return apply<BitwiseXorOp>(apply<BitwiseXorOp>(x, y), bitwiseAnd(x, y));
}

/// `value` in the signed type that shifts are computed in.
static Term toSigned(Value value, Emitter &e) {
  return isWide(value) ? bitcast(value, DType::I64, e) : e.cast(value, DType::I32);
}

static Term fromSigned(Value value, DType dtype, Emitter &e) {
  return isWide(value) ? bitcast(value, dtype, e) : e.cast(value, dtype);
}

static bool isUnsigned(Value value) { return getElementTypeOrSelf(value).isUnsignedInteger(); }

/// The distance of a shift as an int32. TensorFlow clamps it to the type's width.
static Term clampDistance(Value given, Emitter &e) {
  double most = 8 * sizeOf(dtypeOf(given)) - 1;
  Term distance = toSigned(given, e);
  // A huge unsigned distance is negative here.
  Term ifNegative = e.number(isUnsigned(given) ? most : 0, dtypeOf(distance));
  return e.cast(
      e.select(apply<LessOp>(distance, 0.0), ifNegative, apply<MinimumOp>(distance, most)),
      DType::I32);
}

static Term timesPowerOfTwo(Term x, Value exponent) {
  Emitter &e = *x.emitter;
  Tensor powers = isWide(x) ? Tensor::generate<int64_t>(64, [](int64_t bit) { return 1ULL << bit; })
                            : Tensor::generate<int32_t>(32, [](int64_t bit) { return 1U << bit; });
  return x * e.gather(e.constant(powers), exponent);
}

static Outcome leftShift(LeftShiftOp op, Emitter &e) {
  return fromSigned(timesPowerOfTwo(toSigned(op.getX(), e), clampDistance(op.getY(), e)),
                    dtypeOf(op.getX()), e);
}

/// Up to 31 places, both halves give bits to the result. Beyond that, only the high one does.
static Outcome wideRightShift(RightShiftOp op, Emitter &e) {
  Value x = op.getX();
  if (!isWide(x))
    return {};
  auto half = [&](int64_t index, DType dtype) {
    return bitcast(e.gather(bitcast(x, DType::I32, e), e.integer(index), rankOf(x)), dtype, e);
  };
  auto shift = [&](Term bits, Value distance) {
    return e.cast(apply<RightShiftOp>(bits, e.cast(distance, dtypeOf(bits))), DType::I64);
  };
  Term low = half(0, DType::U32), high = half(1, isUnsigned(x) ? DType::U32 : DType::I32);
  Term distance = clampDistance(op.getY(), e), near = apply<MinimumOp>(distance, 31.0);
  Term ofBoth = timesPowerOfTwo(e.cast(high, DType::I64), 32 - near) + shift(low, near);
  Term ofHigh = shift(high, apply<MaximumOp>(distance - 32.0, 0.0));
  return fromSigned(e.select(apply<LessOp>(distance, 32.0), ofBoth, ofHigh), dtypeOf(x), e);
}

static Term invert(Term x) {
  Emitter &e = *x.emitter;
  return fromSigned(-1 - toSigned(x, e), dtypeOf(x), e);
}

void addBitwiseRules(Lowerings &rules) {
  rules.decompose.anyRank.add<BitwiseAndOp>(inInt32(bitwiseAnd));
  rules.decompose.anyRank.add<BitwiseOrOp>(inInt32(bitwiseOr));
  rules.decompose.anyRank.add(leftShift);
  rules.decompose.add(wideRightShift);
  rules.decompose.add<BitwiseAndOp, BitwiseOrOp, BitwiseXorOp>(onHalves);
  rules.decompose.anyRank.add<InvertOp>(decompose::formula(invert));
  rules.legalize.add<BitcastOp>(toBuiltin);
}

} // namespace skerry::legalize
