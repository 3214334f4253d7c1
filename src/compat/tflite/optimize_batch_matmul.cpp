// XNNPACK takes FULLY_CONNECTED only with constant weights, and BATCH_MATMUL with any right side.
#include "backends/tflite/optimize/optimizations.h"
#include "compat/tflite/passes.h"
#include "dialects/tfl/builtin.h"
#include "rewrite/patterns.h"

namespace skerry::compat {

#define GEN_PASS_DEF_OPTIMIZEBATCHMATMUL
#include "compat/tflite/passes.h.inc"

namespace {

using namespace tfl;

/// Whether `value` is stored in the model, perhaps in another type or layout.
bool isWeights(Value value) {
  constexpr int kMostSteps = 8;
  for (int steps = 0; steps < kMostSteps; ++steps) {
    Operation *op = value.getDefiningOp();
    if (isConstant(value) || optimize::isQuantized(value) || isa_and_present<DequantizeOp>(op))
      return true;
    if (!isa_and_present<ReshapeOp, TransposeOp, SplitOp>(op))
      break;
    value = op->getOperands()[isa<SplitOp>(op) ? 1 : 0];
  }
  return false;
}

Outcome toDense(BatchMatmulOp op, Emitter &e) {
  Value right = op.getY();
  if (rankOf(right) != 2 || !isWeights(right) || getElementTypeOrSelf(op.getResult()).isInteger())
    return {};

  return optimize::becomeDense(op, op.getAdjY() ? right : optimize::transposed(right, {1, 0}, e),
                               e);
}

Outcome fromDense(FullyConnectedOp op, Emitter &e) {
  Value input = op.getInput(), filter = op.getFilter();
  if (op->getNumResults() != 1 || isWeights(filter) || !isFloat(input) ||
      !isOmitted(op.getBias()) || optimize::activationOf(op) != "NONE" || rankOf(filter) != 2 ||
      rankOf(input) < 2 || rankOf(input) != rankOf(op.getResult()) ||
      rankOf(input) > Builtin::of(BatchMatmulOp::spec())->maxRank ||
      shapeOf(input).back() == kDynamicDim || shapeOf(input).back() != shapeOf(filter).back())
    return {};
  return e.become<BatchMatmulOp>({input, filter}, {{"adj_x", false}, {"adj_y", true}});
}

/// A row of ones times a matrix is the sum of its rows.
Outcome toSum(BatchMatmulOp op, Emitter &e) {
  Value ones = op.getX(), right = op.getY();
  if (op.getAdjX() || op.getAdjY() || optimize::isQuantized(ones) ||
      getElementTypeOrSelf(right) != getElementTypeOrSelf(op.getResult()) || rankOf(ones) < 2 ||
      rankOf(ones) > rankOf(right) || !hasStaticShape(ones) ||
      elementCount(shapeOf(ones).drop_back()) != 1 || findUniform(ones) != 1)
    return {};
  auto rows = static_cast<int32_t>(rankOf(right) - 2);
  return e.become<SumOp>({right, optimize::pseudoConstant(Tensor::vector<int32_t>(rows), e)},
                         {{"keep_dims", true}});
}

struct OptimizeBatchMatmul : impl::OptimizeBatchMatmulBase<OptimizeBatchMatmul> {
  using Base::Base;

  void runOnOperation() override {
    Rules rules;
    rules.add(toSum);
    rules.add(toDense);
    rules.add(fromDense);
    optimize::addMatmulRules(rules);
    if (failed(applyAndMergeConstants(rules, getOperation())))
      signalPassFailure();
  }
};

} // namespace

} // namespace skerry::compat
