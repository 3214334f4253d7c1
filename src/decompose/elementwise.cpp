#include "decompose/decompositions.h"

namespace skerry::decompose {

using namespace tf;

static Term isZero(Term x) { return apply<EqualOp>(x, scalarLike(0, x)); }

/// `Op`, except that it gives zero where `y` is zero.
template <typename Op>
static Term guardedBySecond(Term x, Term y) {
  return x.emitter->select(isZero(y), scalarLike(0, y), apply<Op>(x, y));
}

/// `function`, except that it gives zero where `x` is zero.
static RuleSet::Function guardedByFirst(Term (*function)(Term, Term)) {
  return [=](TableOp op, Emitter &e) -> Outcome {
    Term x = e.term(op.getOperand(0));
    return e.select(isZero(x), x, function(x, e.term(op.getOperand(1))));
  };
}

static Term squaredDifference(Term x, Term y) {
  Term difference = x - y;
  return difference * (holdsComplex(x) ? apply<ConjOp>(difference) : difference);
}

static Term truncateDiv(Term x, Term y) {
  Term quotient = divide(x, y);
  if (!isFloat(x))
    return quotient;
  return x.emitter->select(apply<LessOp>(quotient, 0.0), apply<CeilOp>(quotient),
                           apply<FloorOp>(quotient));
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
  return x.emitter->select(apply<GreaterOp>(x, 0.0), x * kSeluScale,
                           (apply<ExpOp>(x) - 1.0) * kSeluLimit);
}

/// Adds neighbours in rounds, so that the sums of one round can run at once.
static Outcome addN(AddNOp op, Emitter &e) {
  if (!holdsNumbers(op.getSum()))
    return {};
  SmallVector<Value> terms(op.getInputs());
  for (size_t distance = 1; distance < terms.size(); distance *= 2)
    for (size_t first = 0; first + distance < terms.size(); first += 2 * distance)
      terms[first] = e.term(terms[first]) + terms[first + distance];
  return terms.front();
}

static Outcome l2Loss(L2LossOp op, Emitter &e) {
  Term x = e.term(op.getT());
  return isRanked(x)
             ? divide(e.make<SumOp>({x * x, int64Vector(axesBetween(0, rankOf(x)), e)}), 2.0)
             : Outcome();
}

static Outcome composition(_UnaryOpsCompositionOp op, Emitter &e) {
  Value value = op.getX();
  for (StringRef name : op.getOpNames().getAsValueRange<StringAttr>()) {
    const OpSpec *spec = OpSpec::of(OperationName(("tf." + name).str(), e.getContext()));
    if (!spec || !spec->has(OpSpec::Elementwise) || spec->operands.size() != 1)
      return {};
    value = e.makeAll(*spec, value.getType(), value).front();
  }
  return value;
}

void addElementwiseDecompositions(RuleSet &rules) {
  rules.add<AddOp>(onNumbers([](Term x, Term y) { return x + y; }));
  rules.add<SquareOp>(onNumbers([](Term x) { return x * x; }));
  rules.add<SquaredDifferenceOp>(onNumbers(squaredDifference));
  rules.add<ReciprocalOp, InvOp>(onNumbers([](Term x) { return divide(scalarLike(1, x), x); }));
  rules.add<TruncateDivOp>(onNumbers(truncateDiv));
  rules.add<DivNoNanOp>(onNumbers(guardedBySecond<DivOp>));
  rules.add<MulNoNanOp>(onNumbers(guardedBySecond<MulOp>));
  rules.add<XdivyOp>(guardedByFirst([](Term x, Term y) { return divide(x, y); }));
  rules.add<XlogyOp>(guardedByFirst([](Term x, Term y) { return x * apply<LogOp>(y); }));
  rules.add<Xlog1pyOp>(guardedByFirst([](Term x, Term y) { return x * apply<Log1pOp>(y); }));
  rules.add<IsNanOp>(onNumbers([](Term x) { return apply<NotEqualOp>(x, x); }));
  rules.add<IsInfOp>(onNumbers([](Term x) {
    return apply<EqualOp>(apply<AbsOp>(x), std::numeric_limits<double>::infinity());
  }));
  rules.add<IsFiniteOp>(onNumbers([](Term x) { return isZero(apply<SubOp>(x, x)); }));
  rules.add<RoundOp, RintOp>(onNumbers(roundToEven));
  rules.add<SeluOp>(onNumbers(selu));
  rules.add(addN);
  rules.add(l2Loss);
  rules.add(composition);
}

} // namespace skerry::decompose
