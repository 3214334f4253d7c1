// Elementwise builtins, and ways around the element types that they lack.
#include "backends/tflite/legalize/lowering.h"
#include "dialects/tfl/builtin.h"

namespace skerry::legalize {

using namespace tf;

/// TFLite's activations take only floats.
static Outcome integerRelu(TableOp op, Emitter &e) {
  if (!kIntegers.contains(dtypeOf(op.getResult())))
    return {};
  Term positive = apply<MaximumOp>(e.term(op.getOperand(0)), 0.0);
  return isa<Relu6Op>(op.getOperation()) ? apply<MinimumOp>(positive, 6.0) : positive;
}

/// TFLite clamps a float to a narrow integer's range, where TensorFlow wraps around.
static Outcome castToNarrowInteger(CastOp op, Emitter &e) {
  DType target = dtypeOf(op.getY());
  if (!isFloat(op.getX()) || !kIntegers.contains(target) || sizeOf(target) >= 4)
    return {};
  return e.cast(e.cast(op.getX(), DType::I32), target);
}

static Outcome cast(CastOp op, Emitter &e) {
  if (dtypeOf(op.getX()) == dtypeOf(op.getY()))
    return op.getX();
  if (op.getTruncate() && isFloat(op.getX()) && isFloat(op.getY()))
    return fail("TFLite's CAST rounds and cannot truncate");
  return e.become<tfl::CastOp>(op.getX());
}

static Outcome softmax(SoftmaxOp op, Emitter &e) {
  return e.become<tfl::SoftmaxOp>(op.getLogits(), {{"beta", 1.0}});
}

static Outcome equality(TableOp op, Emitter &e) {
  Value x = op.getOperand(0), y = op.getOperand(1);
  bool mayGiveScalar = !op.get<bool>("incompatible_shape_error") && !isRanked(op.getResult());
  if (mayGiveScalar && !keepsShape(x, {}) && !keepsShape(y, {}))
    return fail("it gives a scalar if its operands' shapes differ, which they may");
  return becomeBuiltin(op, e, {x, y});
}

/// The rules for broadcasts serve SELECT_V2, so SELECT is left to the ops that pick rows.
static Outcome selectElements(SelectOp op, Emitter &e) {
  bool picksRows = rankOf(op.getCondition()) == 1 && rankOf(op.getT()) > 1;
  return picksRows ? Outcome() : direct<tfl::SelectV2Op>(op, e);
}

static Outcome selectV2(SelectV2Op op, Emitter &e) {
  int64_t limit = tfl::Builtin::of(tfl::SelectV2Op::spec())->maxBroadcastRank;
  if (isRanked(op.getResult()) && rankOf(op.getResult()) > limit &&
      !llvm::all_of(op->getOperands(), isRanked))
    return fail("{0}", Rules::kUnknownRank);
  return toBuiltin(op, e);
}

/// A sum wraps around alike with a sign and without, and every runtime adds int32.
static Outcome addUnsigned(TableOp op, Emitter &e) {
  if (dtypeOf(op.getResult()) != DType::U32)
    return {};
  Term x = e.cast(op.getOperand(0), DType::I32);
  return e.cast(x + e.cast(op.getOperand(1), DType::I32), DType::U32);
}

/// TFLite has these only for floats, or not for int64.
static Outcome onIntegers(TableOp op, Emitter &e) {
  Term x = e.term(op.getOperand(0));
  if (!kIntegers.contains(dtypeOf(x)))
    return {};
  if (isa<SquareOp>(op.getOperation()))
    return x * x;
  if (isa<RoundOp>(op.getOperation()))
    return x;
  if (dtypeOf(x) != DType::I64)
    return {};
  if (isa<SquaredDifferenceOp>(op.getOperation()))
    return apply<SquareOp>(x - op.getOperand(1));
  return isa<AbsOp>(op.getOperation()) ? apply<MaximumOp>(x, -x)
                                       : apply<MaximumOp>(apply<MinimumOp>(x, 1.0), -1.0);
}

void addElementwiseRules(Lowerings &rules) {
  rules.decompose.anyRank.add<ReluOp, Relu6Op>(integerRelu);

  rules.decompose.anyRank.add(castToNarrowInteger);

  rules.legalize.anyRank.add(cast);

  rules.legalize.anyRank.add(softmax);

  rules.legalize.anyRank.add<EqualOp, NotEqualOp>(equality);
  rules.legalize.anyRank.add(selectV2);
  rules.tune.add(selectElements);
  rules.legalize.add<SelectOp>(toBuiltin);
  rules.decompose.anyRank.add<AddV2Op>(addUnsigned);
  rules.decompose.anyRank.add<SquareOp, RoundOp, SquaredDifferenceOp, AbsOp, SignOp>(onIntegers);
}

} // namespace skerry::legalize
