// Softmax and cross-entropy, as TensorFlow's own pass spells them.
#include "compat/decompose/formulas.h"

namespace skerry::compat {

using namespace tf;

template <typename Op>
static Term reduceRows(Term x, bool keepsAxis) {
  return x.emitter->make<Op>({x, int64Vector(-1, *x.emitter)}, {{"keep_dims", keepsAxis}});
}

/// Taking the maximum away keeps the exponential from overflowing.
static Term shifted(Term logits) { return logits - reduceRows<MaxOp>(logits, /*keepsAxis=*/true); }

static Term softmax(Term logits) {
  Term powers = apply<ExpOp>(shifted(logits));
  return divide(powers, reduceRows<SumOp>(powers, /*keepsAxis=*/true));
}

static Term logSoftmax(Term logits) {
  Term x = shifted(logits);
  return x - apply<LogOp>(reduceRows<SumOp>(apply<ExpOp>(x), /*keepsAxis=*/true));
}

static Outcome crossEntropyOf(Term logits, Term labels) {
  Term weights = -labels;
  Term loss = reduceRows<SumOp>(apply<MulNoNanOp>(apply<LogSoftmaxOp>(logits), weights),
                                /*keepsAxis=*/false);
  return SmallVector<Value>{loss, apply<SoftmaxOp>(logits) - labels};
}

/// Logits that are broadcast along the classes would have to be so before the softmax.
static Outcome crossEntropy(SoftmaxCrossEntropyWithLogitsOp op, Emitter &e) {
  Term logits = e.term(op.getFeatures());
  if (!isRanked(logits) || rankOf(logits) == 0 || shapeOf(logits).back() == 1)
    return {};
  return crossEntropyOf(logits, e.term(op.getLabels()));
}

/// A label that is no class gives NaN, as on a GPU.
static Outcome sparseCrossEntropy(SparseSoftmaxCrossEntropyWithLogitsOp op, Emitter &e) {
  Term logits = e.term(op.getFeatures()), labels = e.term(op.getLabels());
  if (!hasRank(logits, 2) || shapeOf(logits).back() == kDynamicDim)
    return {};
  Term classes = e.size(logits, 1), zero = scalarLike(0, logits);
  Term dense = e.make<OneHotOp>(dtypeOf(logits), {labels, classes, scalarLike(1, logits), zero},
                                {{"axis", int64_t{1}}});
  Term isClass = apply<LogicalAndOp>(apply<LessEqualOp>(scalarLike(0, labels), labels),
                                     apply<LessOp>(labels, e.cast(classes, dtypeOf(labels))));
  Term poison =
      e.select(isClass, zero, scalarLike(std::numeric_limits<double>::quiet_NaN(), logits));
  return crossEntropyOf(logits, dense + e.make<ExpandDimsOp>({poison, int64Vector(-1, e)}));
}

void addSoftmaxFormulas(RuleSet &rules) {
  rules.add<SoftmaxOp>(onNumbers(softmax));
  rules.add<LogSoftmaxOp>(onNumbers(logSoftmax));
  rules.add(crossEntropy);
  rules.add(sparseCrossEntropy);
}

} // namespace skerry::compat
