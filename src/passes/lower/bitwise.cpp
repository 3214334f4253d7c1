// TFLite has only exclusive or and the right shift.
#include "passes/lower/lowering.h"

namespace skerry::lower {

using namespace tf;

/// The rule that computes `function` in int32, for the types whose bits fit into one.
static Rules::Function inInt32(Term (*function)(Term, Term)) {
  return [=](TableOp op, Emitter &e) -> Outcome {
    DType dtype = dtypeOf(op.getResult());
    if (sizeOf(dtype) > 4)
      return fail("TFLite has no operations on the bits of {0}", nameOf(dtype));
    Term y = e.cast(op.getOperand(1), DType::I32);
    if (isa<LeftShiftOp>(op.getOperation())) {
      // TensorFlow clamps the shift to the type's width. A huge uint32 is negative here.
      Term most = e.integer(8 * sizeOf(dtype) - 1);
      y = e.select(apply<LessOp>(y, 0.0), dtype == DType::U32 ? most : e.integer(0),
                   apply<MinimumOp>(y, most));
    }
    return e.cast(function(e.cast(op.getOperand(0), DType::I32), y), dtype);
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

static Term leftShift(Term x, Term bits) {
  Emitter &e = *x.emitter;
  return x *
         e.gather(e.constant(Tensor::generate<int32_t>(32, [](int64_t bit) { return 1U << bit; })),
                  bits);
}

static Term invert(Term x) {
  return kIndexTypes.contains(dtypeOf(x)) ? -1 - x : apply<BitwiseXorOp>(x, -1.0);
}

void addBitwiseRules(Lowerings &rules) {
  rules.decompose.anyRank.add<BitwiseAndOp>(inInt32(bitwiseAnd));
  rules.decompose.anyRank.add<BitwiseOrOp>(inInt32(bitwiseOr));
  rules.decompose.anyRank.add<LeftShiftOp>(inInt32(leftShift));
  rules.decompose.anyRank.add<InvertOp>(formula(invert));
  rules.legalize.anyRank.add<BitwiseXorOp>(direct<tfl::BitwiseXorOp>);
  rules.legalize.anyRank.add<RightShiftOp>(direct<tfl::RightShiftOp>);
  rules.legalize.add<BitcastOp>(direct<tfl::BitcastOp>);
}

} // namespace skerry::lower
