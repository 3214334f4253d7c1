#include "passes/lower/lowering.h"

namespace skerry::lower {

using namespace tf;

static bool isFloat(Value value) { return kFloats.contains(dtypeOf(value)); }

/// A decomposition of a unary op into the formula `function`.
static Rules::Function formula(Term (*function)(Term)) {
  return [=](TableOp op, Emitter &e) -> Outcome { return function(e.term(op.getOperand(0))); };
}

static Rules::Function formula(Term (*function)(Term, Term)) {
  return [=](TableOp op, Emitter &e) -> Outcome {
    return function(e.term(op.getOperand(0)), e.term(op.getOperand(1)));
  };
}

/// 0 where `guard` is, and `otherwise` elsewhere.
static Term zeroWhereZero(Term guard, Term otherwise) {
  Emitter &e = *guard.emitter;
  return e.select(apply<EqualOp>(guard, 0.0), e.number(0, dtypeOf(otherwise)), otherwise);
}

static Outcome power(PowOp op, Emitter &e) {
  std::optional<NumberOperand> exponent = NumberOperand::of(op);
  if (!exponent || exponent->isOnLeft || !isFloat(op.getX()))
    return {};
  // POW is not delegated, and calls the C library for each element.
  Term x = e.term(op.getX());
  if (exponent->number == 1)
    return x;
  if (exponent->number == 2)
    return apply<SquareOp>(x);
  if (exponent->number == 3)
    return apply<SquareOp>(x) * x;
  if (exponent->number == 0.5)
    return apply<SqrtOp>(x);
  return exponent->number == -1 ? 1 / x : Outcome();
}

/// TFLite's FLOOR_DIV stops the model at a zero divisor, where TensorFlow gives an infinity.
static Outcome floorDiv(FloorDivOp op, Emitter &e) {
  return isFloat(op.getX()) ? apply<FloorOp>(e.term(op.getX()) / op.getY()) : Outcome();
}

static Outcome addN(AddNOp op, Emitter &e) {
  Term sum = e.term(op.getOperand(0));
  for (Value operand : op->getOperands().drop_front())
    sum = sum + operand;
  return sum;
}

static Outcome clip(ClipByValueOp op, Emitter &e) {
  return apply<MaximumOp>(apply<MinimumOp>(e.term(op.getT()), op.getClipValueMax()),
                          op.getClipValueMin());
}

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

void addElementwiseDecompositions(Rules &rules) {
  auto &any = rules.anyRank;
  any.add<ReciprocalOp, InvOp>(formula([](Term x) { return 1 / x; }));
  any.add<SoftsignOp>(formula([](Term x) { return x / (1 + apply<AbsOp>(x)); }));
  any.add<DivNoNanOp>(formula([](Term x, Term y) { return zeroWhereZero(y, x / y); }));
  any.add<MulNoNanOp>(formula([](Term x, Term y) { return zeroWhereZero(y, x * y); }));
  any.add<ReluOp, Relu6Op>(integerRelu);
  any.add(power);
  any.add(floorDiv);
  any.add(addN);
  any.add(clip);
  any.add(castToNarrowInteger);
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

static Outcome truncateDiv(TruncateDivOp op, Emitter &e) {
  return isFloat(op.getX()) ? fail("skerry converts it only for integers")
                            : direct<tfl::DivOp>(op, e);
}

static Outcome select(SelectOp op, Emitter &e) {
  bool picksRows = rankOf(op.getCondition()) == 1 && rankOf(op.getT()) > 1;
  return picksRows ? direct<tfl::SelectOp>(op, e) : direct<tfl::SelectV2Op>(op, e);
}

void addElementwiseLegalizations(Rules &rules) {
  auto &any = rules.anyRank;
  any.add<AbsOp>(direct<tfl::AbsOp>);
  any.add<NegOp>(direct<tfl::NegOp>);
  any.add<SignOp>(direct<tfl::SignOp>);
  any.add<CeilOp>(direct<tfl::CeilOp>);
  any.add<FloorOp>(direct<tfl::FloorOp>);
  any.add<RoundOp, RintOp>(direct<tfl::RoundOp>);
  any.add<SquareOp>(direct<tfl::SquareOp>);
  any.add<SqrtOp>(direct<tfl::SqrtOp>);
  any.add<RsqrtOp>(direct<tfl::RsqrtOp>);
  any.add<ExpOp>(direct<tfl::ExpOp>);
  any.add<LogOp>(direct<tfl::LogOp>);
  any.add<SinOp>(direct<tfl::SinOp>);
  any.add<CosOp>(direct<tfl::CosOp>);
  any.add<LogicalNotOp>(direct<tfl::LogicalNotOp>);
  any.add(cast);

  any.add<ReluOp>(direct<tfl::ReluOp>);
  any.add<Relu6Op>(direct<tfl::Relu6Op>);
  any.add<LeakyReluOp>(direct<tfl::LeakyReluOp>);
  any.add<EluOp>(direct<tfl::EluOp>);
  any.add<SigmoidOp>(direct<tfl::LogisticOp>);
  any.add<TanhOp>(direct<tfl::TanhOp>);
  any.add<LogSoftmaxOp>(direct<tfl::LogSoftmaxOp>);
  any.add(softmax);

  any.add<AddOp, AddV2Op>(direct<tfl::AddOp>);
  any.add<SubOp>(direct<tfl::SubOp>);
  any.add<MulOp>(direct<tfl::MulOp>);
  any.add<DivOp, RealDivOp>(direct<tfl::DivOp>);
  any.add<FloorDivOp>(direct<tfl::FloorDivOp>);
  any.add<FloorModOp>(direct<tfl::FloorModOp>);
  any.add<PowOp>(direct<tfl::PowOp>);
  any.add<MaximumOp>(direct<tfl::MaximumOp>);
  any.add<MinimumOp>(direct<tfl::MinimumOp>);
  any.add<SquaredDifferenceOp>(direct<tfl::SquaredDifferenceOp>);
  any.add(truncateDiv);

  any.add<EqualOp>(equality<tfl::EqualOp>);
  any.add<NotEqualOp>(equality<tfl::NotEqualOp>);
  any.add<LessOp>(direct<tfl::LessOp>);
  any.add<LessEqualOp>(direct<tfl::LessEqualOp>);
  any.add<GreaterOp>(direct<tfl::GreaterOp>);
  any.add<GreaterEqualOp>(direct<tfl::GreaterEqualOp>);
  any.add<LogicalAndOp>(direct<tfl::LogicalAndOp>);
  any.add<LogicalOrOp>(direct<tfl::LogicalOrOp>);
  any.add<SelectV2Op>(direct<tfl::SelectV2Op>);
  rules.add(select);
}

} // namespace skerry::lower
