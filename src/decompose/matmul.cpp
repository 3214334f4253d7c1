// Sparse matrix products, and the cross product.
#include "decompose/families.h"

namespace skerry::decompose {

using namespace tf;

Value swapLastAxes(Value matrices, Emitter &e) {
  Ints order = axesBetween(0, rankOf(matrices));
  std::swap(order.back(), order[order.size() - 2]);
  return e.transpose(matrices, order);
}

static Outcome sparseTimesDense(SparseTensorDenseMatMulOp op, Emitter &e) {
  if (!isRanked(op.getB()) || rankOf(op.getB()) != 2 || !isFloat(op.getB()))
    return fail("it needs a matrix of floats");
  Term rowAxis = e.integer(op.getAdjointA()), columnAxis = e.integer(!op.getAdjointA());
  Term rows = e.gather(op.getAdjointB() ? swapLastAxes(op.getB(), e) : op.getB(),
                       e.gather(op.getAIndices(), columnAxis, 1));
  return e.make<UnsortedSegmentSumOp>({rows * e.expandDims(op.getAValues(), 1),
                                       e.gather(op.getAIndices(), rowAxis, 1),
                                       e.gather(op.getAShape(), rowAxis)});
}

static Term cross(Term a, Term b) {
  Emitter &e = *a.emitter;
  auto next = [&](Value vectors) { return e.gather(vectors, e.integers({1, 2, 0}), -1); };
  Term turned = a * next(b);
  return next(turned - next(a) * b);
}

static Outcome sparseMatmul(SparseMatMulOp op, Emitter &e) {
  return e.become<MatMulOp>({e.cast(op.getA(), DType::F32), e.cast(op.getB(), DType::F32)});
}

void addMatmulDecompositions(Rules &rules) {
  rules.anyRank.add(sparseTimesDense);
  rules.add<CrossOp>(formula(cross));
  rules.anyRank.add(sparseMatmul);
}

} // namespace skerry::decompose
