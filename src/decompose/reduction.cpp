// Norms and losses.
#include "decompose/families.h"

namespace skerry::decompose {

using namespace tf;

static Outcome euclideanNorm(EuclideanNormOp op, Emitter &e) {
  if (!isFloat(op.getInput()))
    return fail("it needs floats");
  Term sum = e.make<SumOp>({apply<SquareOp>(e.term(op.getInput())), op.getReductionIndices()},
                           {{"keep_dims", op.getKeepDims()}});
  return apply<SqrtOp>(sum);
}

static Outcome l2Loss(L2LossOp op, Emitter &e) {
  return e.make<SumOp>({apply<SquareOp>(e.reshape(op.getT(), Ints{-1})), e.integer(0)}) * 0.5;
}

static Outcome crossEntropy(TableOp op, Emitter &e) {
  Term logits = e.term(op.getOperand(0)), labels = e.term(op.getOperand(1));
  if (isa<SoftmaxCrossEntropyWithLogitsOp>(op.getOperation())) {
    logits = e.broadcastWith(logits, labels);
    return SmallVector<Value>{-e.make<SumOp>({labels * apply<LogSoftmaxOp>(logits), e.integer(1)}),
                              apply<SoftmaxOp>(logits) - labels};
  }
  Term chosen =
      e.make<GatherV2Op>({apply<LogSoftmaxOp>(logits), e.expandDims(labels, 1), e.integer(1)},
                         {{"batch_dims", int64_t{1}}});
  Term isLabel =
      apply<EqualOp>(e.range(e.size(logits, 1)), e.expandDims(e.cast(labels, DType::I32), 1));
  return SmallVector<Value>{-e.squeeze(chosen, 1),
                            apply<SoftmaxOp>(logits) - e.cast(isLabel, dtypeOf(logits))};
}

void addReductionDecompositions(Rules &rules) {
  rules.anyRank.add(euclideanNorm);
  rules.anyRank.add(l2Loss);
  rules.add<SoftmaxCrossEntropyWithLogitsOp, SparseSoftmaxCrossEntropyWithLogitsOp>(crossEntropy);
}

} // namespace skerry::decompose
