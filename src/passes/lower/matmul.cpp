#include "passes/lower/lowering.h"

namespace skerry::lower {

using namespace tf;

static Value swapLastAxes(Value matrices, Emitter &e) {
  Ints order = axesBetween(0, rankOf(matrices));
  std::swap(order.back(), order[order.size() - 2]);
  return e.transpose(matrices, order);
}

/// XNNPACK takes FULLY_CONNECTED only with constant weights, and BATCH_MATMUL only with its left
/// side untransposed.
static Outcome matmul(TableOp op, Emitter &e) {
  Value left = op.getOperand(0), right = op.getOperand(1);
  if (dtypeOf(left) != dtypeOf(op.getResult()) || dtypeOf(right) != dtypeOf(op.getResult()))
    return fail("its operands and its result have different element types");
  if (op.get<bool>("transpose_a") || op.get<bool>("adj_x"))
    left = swapLastAxes(left, e);
  // XNNPACK fails on an empty sum, and no kernel multiplies matrices of integers.
  if (shapeOf(left).back() == 0 || kIntegers.contains(dtypeOf(left))) {
    Value columns =
        op.get<bool>("transpose_b") || op.get<bool>("adj_y") ? right : swapLastAxes(right, e);
    return e.make<SumOp>({e.expandDims(left, -2) * e.expandDims(columns, -3), e.integer(-1)});
  }
  bool isTransposed = op.get<bool>("transpose_b") || op.get<bool>("adj_y");

  bool isOneMatrix = isConstant(right) && elementCount(shapeOf(right).drop_back(2)) == 1;
  if (!isOneMatrix || rankOf(right) > rankOf(left))
    return e.become<tfl::BatchMatmulOp>({left, right}, {{"adj_x", false}, {"adj_y", isTransposed}});
  Value weights = e.reshape(right, shapeOf(right).take_back(2));
  return e.become<tfl::FullyConnectedOp>(
      {left, isTransposed ? weights : swapLastAxes(weights, e), e.omitted()},
      {{"keep_num_dims", rankOf(left) > 2}});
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

void addMatmulRules(Lowerings &rules) {
  rules.decompose.anyRank.add(sparseTimesDense);
  rules.decompose.add<CrossOp>(formula(cross));
  rules.legalize.add<MatMulOp, BatchMatMulOp, BatchMatMulV2Op, BatchMatMulV3Op>(matmul);
}

} // namespace skerry::lower
