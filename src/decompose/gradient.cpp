// The ops that TensorFlow's gradients are made of, for models that compute one.
#include "decompose/families.h"

namespace skerry::decompose {

using namespace tf;

static Term tanhGradient(Term y, Term dy) { return dy * (scalarLike(1, y) - y * y); }

Term sqrtGradient(Term y, Term dy) { return divide(dy * scalarLike(0.5, y), y); }

Term rsqrtGradient(Term y, Term dy) { return y * y * y * divide(dy, scalarLike(-2, y)); }

static Term seluGradient(Term dy, Term y) {
  return y.emitter->select(apply<GreaterOp>(y, 0.0), dy * kSeluScale, dy * (y + kSeluLimit));
}

static Outcome biasAdd(BiasAddGradOp op, Emitter &e) {
  if (!isRanked(op.getOutBackprop()) || rankOf(op.getOutBackprop()) < 2)
    return fail("it needs an input of rank 2 or more");
  Ints axes = axesBetween(0, rankOf(op.getOutBackprop()));
  axes.erase(op.getDataFormat() == "NCHW" ? axes.begin() + 1 : axes.end() - 1);
  return e.make<SumOp>({op.getOutBackprop(), int64Vector(axes, e)});
}

static Term where(Term condition, Term value) {
  return value.emitter->select(condition, value, value.emitter->number(0, dtypeOf(value)));
}

/// These gradients are zero where the incoming one is, even at a pole of the function.
static Rules::Function zeroWhereUnused(Term (*gradient)(Term y, Term dy)) {
  return [=](TableOp op, Emitter &e) -> Outcome {
    Term y = e.term(op.getOperand(0)), dy = e.term(op.getOperand(1));
    if (!isFloat(y))
      return fail("it needs floats");
    return where(apply<NotEqualOp>(dy, 0.0), gradient(y, dy));
  };
}

static Outcome leakyRelu(LeakyReluGradOp op, Emitter &e) {
  return e.select(apply<GreaterOp>(e.term(op.getFeatures()), 0.0), op.getGradients(),
                  e.term(op.getGradients()) * op.getAlpha());
}

/// For each of two shapes, the axes along which it was broadcast to meet the other.
static Outcome broadcastAxes(BroadcastGradientArgsOp op, Emitter &e) {
  Value left = op.getS0(), right = op.getS1();
  if (rankOf(left) != 1 || rankOf(right) != 1 || !isStatic({shapeOf(left)[0], shapeOf(right)[0]}))
    return fail("{0}", Rules::kUnknownRank);
  int64_t rank = std::max(shapeOf(left)[0], shapeOf(right)[0]);
  Value differ = shapeOf(left) == shapeOf(right)
                     ? e.make<AnyOp>({apply<NotEqualOp>(e.term(left), right), e.integer(0)})
                     : e.constant(Tensor::scalar(true));
  SmallVector<Value> axes;
  for (Value shape : {left, right}) {
    Term ones = e.cast(e.integers(Ints(rank - shapeOf(shape)[0], 1)), dtypeOf(shape));
    Term isSpread = apply<LogicalAndOp>(apply<EqualOp>(e.concat({ones, shape}, 0), 1.0), differ);
    axes.push_back(rank ? e.cast(e.reshape(e.make<WhereOp>(isSpread), Ints{-1}), dtypeOf(shape))
                        : shape);
  }
  return axes;
}

static Outcome stridedSlice(StridedSliceGradOp op, Emitter &e) {
  Term zeros = e.make<FillOp>({op.getOperand(0), e.number(0, dtypeOf(op.getDy()))});
  return e.become<TensorStridedSliceUpdateOp>(
      {zeros, op.getBegin(), op.getEnd(), op.getStrides(), op.getDy()});
}

void addGradientDecompositions(Rules &rules) {
  auto &formulas = rules.anyRank;
  formulas.add<TanhGradOp>(onNumbers(tanhGradient));
  formulas.add<SeluGradOp>(onNumbers(seluGradient));
  formulas.add<SigmoidGradOp>(formula([](Term y, Term dy) { return dy * (y * (1 - y)); }));
  formulas.add<SqrtGradOp>(zeroWhereUnused(sqrtGradient));
  formulas.add<RsqrtGradOp>(zeroWhereUnused(rsqrtGradient));
  formulas.add<ReciprocalGradOp>(zeroWhereUnused([](Term y, Term dy) { return -dy * y * y; }));
  formulas.add<SoftplusGradOp>(formula([](Term dy, Term x) { return dy * apply<SigmoidOp>(x); }));
  formulas.add<EluGradOp>(
      formula([](Term dy, Term y) { return dy * (apply<MinimumOp>(y, 0.0) + 1.0); }));
  formulas.add<ReluGradOp>(
      formula([](Term dy, Term x) { return where(apply<GreaterOp>(x, 0.0), dy); }));
  formulas.add<Relu6GradOp>(formula([](Term dy, Term x) {
    return where(apply<LogicalAndOp>(apply<GreaterOp>(x, 0.0), apply<LessOp>(x, 6.0)), dy);
  }));
  formulas.add<SoftsignGradOp>(
      formula([](Term dy, Term x) { return dy / apply<SquareOp>(1 + apply<AbsOp>(x)); }));
  formulas.add(leakyRelu);
  formulas.add(stridedSlice);
  rules.add(biasAdd);
  rules.add(broadcastAxes);
}

} // namespace skerry::decompose
