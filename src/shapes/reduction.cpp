// Shape rules for reductions, cumulative ops, top-k and cross-entropy.
#include "shapes/rules.h"

namespace skerry::shapes {

using namespace tf;

static Inferred reduction(TableOp op, Operands &in) {
  Dims shape = in.shape(op.getOperand(0));
  bool keepsDims = op.get<bool>("keep_dims");
  std::optional<Ints> axes = in.ints(op.getOperand(1));
  if (!axes) {
    bool isOneAxis = product(in.shape(op.getOperand(1))) == 1 && !shape.empty();
    return keepsDims || isOneAxis ? unknownDims(std::ssize(shape) - !keepsDims) : Inferred();
  }
  for (Ints reduced = SKERRY_TRY(checkAxes(*axes, std::ssize(shape)));
       int64_t axis : llvm::reverse(reduced)) {
    if (keepsDims)
      shape[axis] = 1;
    else
      shape.erase(shape.begin() + axis);
  }
  return shape;
}

static Inferred alongAxis(TableOp op, Operands &in) {
  SKERRY_TRY(checkAxis(in.integer(op.getOperand(1)).value_or(0), in.rank(op.getOperand(0))));
  return in.shape(op.getOperand(0));
}

static Inferred topK(TopKV2Op op, Operands &in) {
  Dims shape = in.shape(op.getInput());
  std::optional<Dims> count = in.elements(op.getK());
  if (shape.empty() || !count || count->size() != 1)
    return mismatch();
  SKERRY_TRY(checkSizes(shape.back() - count->front()));
  shape.back() = SKERRY_TRY(checkSizes(*count)).front();
  return shape;
}

static Inferred crossEntropy(TableOp op, Operands &in) {
  const Dims &logits = in.shape(op.getOperand(0)), &labels = in.shape(op.getOperand(1));
  bool isSparse = isa<SparseSoftmaxCrossEntropyWithLogitsOp>(op.getOperation());
  std::optional<Dims> both =
      isSparse ? unify(logits, join({labels, Dim()})) : broadcast(logits, labels);
  if (!both || both->size() != 2)
    return mismatch();
  return ResultShapes{Dims{both->front()}, both};
}

void addReductionRules(Rules &rules) {
  rules.add<SumOp, MeanOp, ProdOp, MaxOp, MinOp, AnyOp, AllOp, ArgMaxOp, ArgMinOp, EuclideanNormOp>(
      reduction);
  rules.add<SoftmaxCrossEntropyWithLogitsOp, SparseSoftmaxCrossEntropyWithLogitsOp>(crossEntropy);
  rules.add<CumsumOp, CumprodOp>(alongAxis);
  rules.add(topK);
  rules.add<BiasAddGradOp>([](TableOp, Operands &) { return unknownDims(1); });
}

} // namespace skerry::shapes
