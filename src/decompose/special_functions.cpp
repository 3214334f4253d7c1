// Special functions, in forms that keep their precision near zero and do not overflow early.
#include "decompose/families.h"
#include "rewrite/loops.h"

#include <numbers>

namespace skerry::decompose {

using namespace tf;
using std::numbers::ln2;
using std::numbers::pi;

static Term abs(Term x) { return apply<AbsOp>(x); }
static Term exp(Term x) { return apply<ExpOp>(x); }
static Term log(Term x) { return apply<LogOp>(x); }
static Term sqrt(Term x) { return apply<SqrtOp>(x); }

/// Near zero, where `1 + x` would lose digits, this is the series of `2 * atanh(x / (2 + x))`.
static Term log1p(Term x) {
  Term ratio = x / (2 + x);
  return choose(abs(x), 0.1, ratio * polynomial(ratio * ratio, {2.0 / 5, 2.0 / 3, 2}), log(1 + x));
}

static Term expm1(Term x) { return apply<TanhOp>(x * 0.5) * (exp(x) + 1.0); }

static Term softplus(Term x) { return apply<ReluOp>(x) + log1p(exp(-abs(x))); }

static Term selu(Term x) {
  return kSeluScale * apply<ReluOp>(x) + kSeluLimit * apply<EluOp>(apply<MinimumOp>(x, 0.0));
}

static Term cosh(Term x) { return exp(x - ln2) + exp(-ln2 - x); }

/// The sine of an angle, from its cosine.
static Term otherLeg(Term x) { return sqrt((1 - x) * (1 + x)); }

static Term asinh(Term x) {
  Term size = abs(x), square = x * x;
  return apply<SignOp>(x) *
         choose(size, 1e9, log1p(size + square / (1 + sqrt(1 + square))), log(size) + ln2);
}

static Term acosh(Term x) {
  return choose(x, 1e9, log1p(x - 1.0 + sqrt(x - 1.0) * sqrt(x + 1.0)), log(x) + ln2);
}

/// A Chebyshev fit (Numerical Recipes, section 6.2), with a relative error below 1.2e-7.
static Term erfcOfPositive(Term x) {
  Term t = 1 / (1 + 0.5 * x);
  return t * exp(polynomial(t, {0.17087277, -0.82215223, 1.48851587, -1.13520398, 0.27886807,
                                -0.18628806, 0.09678418, 0.37409196, 1.00002368, -1.26551223}) -
                 x * x);
}

static Term erfc(Term x) {
  Term tail = erfcOfPositive(abs(x));
  return choose(x, 0, 2 - tail, tail);
}

/// Near zero, where `1 - erfc` would cancel, this is the Taylor series.
static Term erf(Term x) {
  Term series = polynomial(x * x, {-1.0 / 1320, 1.0 / 216, -1.0 / 42, 1.0 / 10, -1.0 / 3, 1});
  return choose(abs(x), 0.5, x * (2 * std::numbers::inv_sqrtpi) * series,
                apply<SignOp>(x) * (1 - erfcOfPositive(abs(x))));
}

/// The polynomials of M. Giles, "Approximating the erfinv function".
static Term erfinv(Term x) {
  Term w = -log((1 - x) * (1 + x));
  Term middle =
      polynomial(w - 2.5, {2.81022636e-08, 3.43273939e-07, -3.5233877e-06, -4.39150654e-06,
                           0.00021858087, -0.00125372503, -0.00417768164, 0.246640727, 1.50140941});
  Term tail = polynomial(sqrt(w) - 3.0,
                         {-0.000200214257, 0.000100950558, 0.00134934322, -0.00367342844,
                          0.00573950773, -0.0076224613, 0.00943887047, 1.00167406, 2.83297682});
  return x * choose(w, 5, middle, choose(abs(x), 1, tail, w));
}

/// The rational functions of M. Wichura, "Algorithm AS 241".
static Term ndtri(Term p) {
  auto ratio = [](Term x, ArrayRef<double> above, ArrayRef<double> below) {
    return polynomial(x, above) / polynomial(x, below);
  };
  Term q = p - 0.5, r = sqrt(-log(apply<MinimumOp>(p, 1 - p)));
  Term middle = ratio(0.180625 - q * q, {59.109374720, 159.29113202, 50.434271938, 3.3871327179},
                      {67.187563600, 78.757757664, 17.895169469, 1});
  Term near = ratio(r - 1.6, {0.17023821103, 1.3067284816, 2.7568153900, 1.4234372777},
                    {0.12021132975, 0.73700164250, 1});
  Term far = ratio(r - 5.0, {0.017337203997, 0.42868294337, 3.0812263860, 6.6579051150},
                   {0.012258202635, 0.24197894225, 1});
  return choose(abs(q), 0.425, q * middle,
                apply<SignOp>(q) * choose(r, 5, near, choose(r, 100, far, r)));
}

// Both gamma functions reflect arguments below 1/2, step up by 4, and use Stirling's series there.

/// `pi * x` less a multiple of pi, which keeps its precision near the poles.
static Term reducedAngle(Term x) { return (x - apply<RoundOp>(x)) * pi; }

static Term isPole(Term x) { return apply<EqualOp>(x, apply<MinimumOp>(apply<RoundOp>(x), 0.0)); }

static Term lgamma(Term x) {
  Emitter &e = *x.emitter;
  Term z = choose(x, 0.5, 1 - x, x), w = z + 4.0, inverse = 1 / w;
  Term stirling = (w - 0.5) * log(w) - w + std::log(2 * pi) / 2 +
                  inverse * polynomial(inverse * inverse, {1.0 / 1260, -1.0 / 360, 1.0 / 12});
  Term positive = stirling - log(z) - log(z + 1.0) - log(z + 2.0) - log(z + 3.0);
  Term reflected = std::log(pi) - log(abs(apply<SinOp>(reducedAngle(x)))) - positive;
  // From there on the series would give a difference of infinities.
  constexpr double kOverflowing = 4.085e36;
  return e.select(apply<LogicalOrOp>(isPole(x), apply<GreaterOp>(x, kOverflowing)),
                  e.number(std::numeric_limits<double>::infinity(), DType::F32),
                  choose(x, 0.5, reflected, positive));
}

static Term digamma(Term x) {
  Term z = choose(x, 0.5, 1 - x, x), w = z + 4.0, square = 1 / (w * w);
  Term positive = log(w) - 0.5 / w - square * polynomial(square, {1.0 / 252, -1.0 / 120, 1.0 / 12});
  for (double step : {0, 1, 2, 3})
    positive = positive - 1 / (z + step);
  return x.emitter->select(isPole(x), x.emitter->number(std::nan(""), DType::F32),
                           choose(x, 0.5, positive - pi / apply<TanOp>(reducedAngle(x)), positive));
}

/// The regularized incomplete gamma function, or its complement. Below `a + 1` this sums its
/// series, and above it evaluates its continued fraction by Lentz's method (DLMF 8.7, 8.9).
static Outcome incompleteGamma(TableOp op, Emitter &outer) {
  if (dtypeOf(op.getResult()) != DType::F32)
    return fail("skerry does not convert it for {0}", nameOf(dtypeOf(op.getResult())));
  Term a = outer.broadcastWith(op.getOperand(0), op.getOperand(1));
  Term x = apply<MinimumOp>(outer.broadcastWith(op.getOperand(1), a), 1e30), border = a + 1.0;
  Term low = apply<MinimumOp>(x, border), gap = apply<MaximumOp>(x, border) + 1.0 - a;
  enum Carried : uint8_t { Turn, Addend, Sum, Above, Below, Fraction, Change };
  static constexpr double kMostTurns = 20000, kTolerance = 3e-7;
  Terms last = repeatWhile(
      {scalarLike(1, a), 1 / a, 1 / a, outer.broadcastWith(scalarLike(1e30, a), a), 1 / gap,
       1 / gap, outer.make<OnesLikeOp>(a)},
      [](ArrayRef<Term> now, Emitter &e) {
        Term isOpen = apply<GreaterOp>(now[Change], kTolerance);
        return apply<LogicalAndOp>(apply<LessOp>(now[Turn], kMostTurns),
                                   e.make<AnyOp>({e.reshape(isOpen, Ints{-1}), e.integer(0)}));
      },
      [&](ArrayRef<Term> now, Emitter &) -> Terms {
        Term n = now[Turn], addend = now[Addend] * low / (n + a), sum = now[Sum] + addend;
        Term numerator = -n * (n - a), denominator = 2 * n + gap;
        Term above = denominator + numerator / now[Above],
             below = 1 / (denominator + numerator * now[Below]), factor = above * below;
        return {n + 1.0,
                addend,
                sum,
                above,
                below,
                now[Fraction] * factor,
                apply<MaximumOp>(addend / sum, abs(factor - 1.0))};
      });
  Term scale = exp(a * log(x) - x - lgamma(a)), lower = scale * last[Sum],
       upper = scale * last[Fraction];
  bool isLower = isa<IgammaOp>(op.getOperation());
  Term value = outer.select(apply<LessOp>(x, border), isLower ? lower : 1 - lower,
                            isLower ? 1 - upper : upper);
  Term isValid = apply<LogicalAndOp>(apply<GreaterOp>(a, 0.0),
                                     apply<GreaterEqualOp>(outer.term(op.getOperand(1)), 0.0));
  return outer.select(isValid, value, scalarLike(std::nan(""), a));
}

RuleSet::Function inFloat32(Term (*function)(Term)) {
  return [=](TableOp op, Emitter &e) -> Outcome {
    DType dtype = dtypeOf(op.getResult());
    if (dtype != DType::F32 && dtype != DType::F16)
      return fail("skerry does not convert it for {0}", nameOf(dtype));
    return e.cast(function(e.cast(op.getOperand(0), DType::F32)), dtype);
  };
}

void addSpecialFunctionDecompositions(Rules &rules) {
  RuleSet &formulas = rules.anyRank;
  formulas.add<Log1pOp>(inFloat32(log1p));
  formulas.add<Expm1Op>(inFloat32(expm1));
  formulas.add<SoftplusOp>(inFloat32(softplus));
  formulas.add<SeluOp>(inFloat32(selu));
  formulas.add<TanOp>(inFloat32([](Term x) { return apply<SinOp>(x) / apply<CosOp>(x); }));
  formulas.add<AtanOp>(inFloat32([](Term x) { return apply<Atan2Op>(x, 1.0); }));
  formulas.add<AsinOp>(inFloat32([](Term x) { return apply<Atan2Op>(x, otherLeg(x)); }));
  formulas.add<AcosOp>(inFloat32([](Term x) { return apply<Atan2Op>(otherLeg(x), x); }));
  formulas.add<CoshOp>(inFloat32(cosh));
  formulas.add<SinhOp>(inFloat32([](Term x) { return apply<TanhOp>(x) * cosh(x); }));
  formulas.add<AsinhOp>(inFloat32(asinh));
  formulas.add<AcoshOp>(inFloat32(acosh));
  formulas.add<AtanhOp>(inFloat32([](Term x) { return 0.5 * (log1p(x) - log1p(-x)); }));
  formulas.add<ErfOp>(inFloat32(erf));
  formulas.add<ErfcOp>(inFloat32(erfc));
  formulas.add<ErfinvOp>(inFloat32(erfinv));
  formulas.add<NdtriOp>(inFloat32(ndtri));
  rules.add<IgammaOp, IgammacOp>(incompleteGamma);
  formulas.add<LgammaOp>(inFloat32(lgamma));
  formulas.add<DigammaOp>(inFloat32(digamma));
}

} // namespace skerry::decompose
