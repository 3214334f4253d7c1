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

template <typename Op>
static Outcome equality(TableOp op, Emitter &e) {
  Value x = op.getOperand(0), y = op.getOperand(1);
  bool mayGiveScalar = !op.get<bool>("incompatible_shape_error") && !isRanked(op.getResult());
  if (mayGiveScalar && !keepsShape(x, {}) && !keepsShape(y, {}))
    return fail("it gives a scalar if its operands' shapes differ, which they may");
  return e.become<Op>({x, y});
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
  return direct<tfl::SelectV2Op>(op, e);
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

  rules.legalize.anyRank.add<AbsOp>(direct<tfl::AbsOp>);
  rules.legalize.anyRank.add<NegOp>(direct<tfl::NegOp>);
  rules.legalize.anyRank.add<SignOp>(direct<tfl::SignOp>);
  rules.legalize.anyRank.add<CeilOp>(direct<tfl::CeilOp>);
  rules.legalize.anyRank.add<FloorOp>(direct<tfl::FloorOp>);
  rules.legalize.anyRank.add<RoundOp, RintOp>(direct<tfl::RoundOp>);
  rules.legalize.anyRank.add<SquareOp>(direct<tfl::SquareOp>);
  rules.legalize.anyRank.add<SqrtOp>(direct<tfl::SqrtOp>);
  rules.legalize.anyRank.add<RsqrtOp>(direct<tfl::RsqrtOp>);
  rules.legalize.anyRank.add<ExpOp>(direct<tfl::ExpOp>);
  rules.legalize.anyRank.add<LogOp>(direct<tfl::LogOp>);
  rules.legalize.anyRank.add<SinOp>(direct<tfl::SinOp>);
  rules.legalize.anyRank.add<CosOp>(direct<tfl::CosOp>);
  rules.legalize.anyRank.add<LogicalNotOp>(direct<tfl::LogicalNotOp>);
  rules.legalize.anyRank.add(cast);

  rules.legalize.anyRank.add<ReluOp>(direct<tfl::ReluOp>);
  rules.legalize.anyRank.add<Relu6Op>(direct<tfl::Relu6Op>);
  rules.legalize.anyRank.add<LeakyReluOp>(direct<tfl::LeakyReluOp>);
  rules.legalize.anyRank.add<EluOp>(direct<tfl::EluOp>);
  rules.legalize.anyRank.add<SigmoidOp>(direct<tfl::LogisticOp>);
  rules.legalize.anyRank.add<TanhOp>(direct<tfl::TanhOp>);
  rules.legalize.anyRank.add<LogSoftmaxOp>(direct<tfl::LogSoftmaxOp>);
  rules.legalize.anyRank.add(softmax);

  rules.legalize.anyRank.add<AddOp, AddV2Op>(direct<tfl::AddOp>);
  rules.legalize.anyRank.add<SubOp>(direct<tfl::SubOp>);
  rules.legalize.anyRank.add<MulOp>(direct<tfl::MulOp>);
  rules.legalize.anyRank.add<MaximumOp>(direct<tfl::MaximumOp>);
  rules.legalize.anyRank.add<MinimumOp>(direct<tfl::MinimumOp>);
  rules.legalize.anyRank.add<SquaredDifferenceOp>(direct<tfl::SquaredDifferenceOp>);

  rules.legalize.anyRank.add<EqualOp>(equality<tfl::EqualOp>);
  rules.legalize.anyRank.add<NotEqualOp>(equality<tfl::NotEqualOp>);
  rules.legalize.anyRank.add<LessOp>(direct<tfl::LessOp>);
  rules.legalize.anyRank.add<LessEqualOp>(direct<tfl::LessEqualOp>);
  rules.legalize.anyRank.add<GreaterOp>(direct<tfl::GreaterOp>);
  rules.legalize.anyRank.add<GreaterEqualOp>(direct<tfl::GreaterEqualOp>);
  rules.legalize.anyRank.add<LogicalAndOp>(direct<tfl::LogicalAndOp>);
  rules.legalize.anyRank.add<LogicalOrOp>(direct<tfl::LogicalOrOp>);
  rules.legalize.anyRank.add<AddNOp>(direct<tfl::AddNOp>);
  rules.legalize.anyRank.add(selectV2);
  rules.tune.add(selectElements);
  rules.legalize.add<SelectOp>(direct<tfl::SelectOp>);
  rules.decompose.anyRank.add<AddV2Op>(addUnsigned);
  rules.decompose.anyRank.add<SquareOp, RoundOp, SquaredDifferenceOp, AbsOp, SignOp>(onIntegers);
}

} // namespace skerry::legalize
