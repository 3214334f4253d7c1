#include "decompose/decompositions.h"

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

void addGradientDecompositions(RuleSet &rules) {
  rules.add<TanhGradOp>(onNumbers(tanhGradient));
  rules.add<SqrtGradOp>(onNumbers(sqrtGradient));
  rules.add<RsqrtGradOp>(onNumbers(rsqrtGradient));
  rules.add<SeluGradOp>(onNumbers(seluGradient));
  rules.add(biasAdd);
}

} // namespace skerry::decompose
