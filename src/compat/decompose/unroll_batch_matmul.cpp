// Unrolls a batched matrix product into one `MatMul` for each matrix.
#include "compat/canonical/canonicalize.h"
#include "compat/canonical/forms.h"
#include "compat/decompose/passes.h"
#include "kernels/slicing.h"

namespace skerry::compat {

#define GEN_PASS_DEF_UNROLLBATCHMATMUL
#include "compat/decompose/passes.h.inc"

namespace {

using namespace tf;

/// Beyond this, the ops would take more memory than the matrices.
constexpr int64_t kMostProducts = 1 << 16;

/// For each position in `batch`, the matrix of `matrices` that is broadcast to it.
SmallVector<Value> spreadOver(ArrayRef<int64_t> batch, Term matrices) {
  Emitter &e = *matrices.emitter;
  ArrayRef<int64_t> own = shapeOf(matrices).drop_back(2), matrix = shapeOf(matrices).take_back(2);
  int64_t count = elementCount(own);
  SmallVector<Value> each = {matrices};
  if (count > 1) {
    Term stack = reshapeTo(matrices, {count, matrix[0], matrix[1]});
    SmallVector<Type> types(count, UnrankedTensorType::get(getElementTypeOrSelf(matrices)));
    each = e.makeAll(SplitOp::spec(), types, {e.integer(0), stack});
  }
  for (Value &one : each)
    one = reshapeTo(e.term(one), matrix);
  Tensor positions = kernels::broadcastTo(Tensor::of<int64_t>(own, axesBetween(0, count)), batch);
  return SmallVector<Value>(permuted(each, positions.values<int64_t>()));
}

Outcome unroll(TableOp op, Emitter &e) {
  Term x = e.term(op.getOperand(0)), y = e.term(op.getOperand(1));
  if (dtypeOf(x) != dtypeOf(y) || dtypeOf(x) != dtypeOf(op.getResult()))
    return {};
  if (hasRank(x, 2) && hasRank(y, 2))
    return multiplyMatrices(op, x, y);
  SKERRY_TRY(e.getShapes().visit(op));
  const std::optional<Dims> &dims = e.getShapes()[op.getResult()].shape;
  if (!hasStaticShape(x) || !hasStaticShape(y) || !dims)
    return {};
  Shape shape = toShape(*dims);
  ArrayRef<int64_t> batch = ArrayRef(shape).drop_back(2);
  if (elementCount(batch) == 0 || elementCount(batch) > kMostProducts)
    return {};
  SmallVector<Value> products = spreadOver(batch, x), rights = spreadOver(batch, y);
  for (auto [product, right] : llvm::zip(products, rights))
    product = multiplyMatrices(op, e.term(product), e.term(right));
  return reshapeTo(e.make<PackOp>(products), shape);
}

struct UnrollBatchMatmul : impl::UnrollBatchMatmulBase<UnrollBatchMatmul> {
  using Base::Base;

  void runOnOperation() override {
    RuleSet rules;
    rules.add<BatchMatMulOp, BatchMatMulV2Op, BatchMatMulV3Op>(unroll);
    if (failed(simplifyRegion(getOperation().getBody(), rules)))
      signalPassFailure();
  }
};

} // namespace

} // namespace skerry::compat
