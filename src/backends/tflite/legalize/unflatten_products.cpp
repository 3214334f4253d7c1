// Keras's dense layers flatten the leading axes of their input, and restore them from its shape.
// With two dynamic sizes, only the analysis of the whole function shows that these reshapes cancel.
// They and their shape arithmetic would cut XNNPACK's work into pieces.
#include "backends/tflite/legalize/passes.h"
#include "rewrite/emitter.h"
#include "rewrite/fold.h"
#include "rewrite/match.h"

namespace skerry::legalize {

#define GEN_PASS_DEF_UNFLATTENPRODUCTS
#include "backends/tflite/legalize/passes.h.inc"

namespace {

using namespace tf;

/// `reshape(reshape(input) @ weights + bias)`
struct FlatProduct {
  static std::optional<FlatProduct> of(ReshapeOp restore) {
    auto addBias = findSoleProducer<BiasAddOp>(restore.getTensor());
    auto product = findSoleProducer<MatMulOp>(addBias ? addBias.getValue() : restore.getTensor());
    auto flatten = product ? product.getA().getDefiningOp<ReshapeOp>() : ReshapeOp();
    if (!flatten || isConstant(restore.getShape()) || product.getTransposeA() ||
        (addBias && !findConstant(addBias.getBias())) || !isConstant(product.getB()) ||
        dtypeOf(product.getB()) != DType::F32)
      return std::nullopt;
    return FlatProduct{flatten.getTensor(), product, addBias, restore};
  }

  /// Whether the result has the leading axes of the input, whose last one the product sums over.
  bool keepsLeadingAxes(ShapeAnalysis &shapes) {
    Dims before = shapes[input].shape.value_or(Dims()),
         after = shapes[restore.getResult()].shape.value_or(Dims());
    ArrayRef<int64_t> weights = shapeOf(product.getB());
    if (before.size() < 3 || weights.size() != 2 ||
        before.back() != weights[product.getTransposeB()])
      return false;
    before.back() = weights[!product.getTransposeB()];
    return before == after;
  }

  void unflatten() {
    Emitter e(product);
    Value result =
        e.make<BatchMatMulV2Op>({input, product.getB()}, {{"adj_y", product.getTransposeB()}});
    if (addBias) // a copy, since the constant may stand after the product
      result = e.make<AddV2Op>({result, e.constant(*findConstant(addBias.getBias()))});
    if (!e.getProblem().empty())
      return;
    e.commit(result);
    restore.getResult().replaceAllUsesWith(result);
  }

  Value input;
  MatMulOp product;
  BiasAddOp addBias; // may be null
  ReshapeOp restore;
};

struct UnflattenProducts : impl::UnflattenProductsBase<UnflattenProducts> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<FlatProduct> found;
    getOperation().walk([&](ReshapeOp op) {
      if (std::optional<FlatProduct> product = FlatProduct::of(op);
          product && llvm::count(shapeOf(op.getResult()), kDynamicDim) > 1)
        found.push_back(*product);
    });
    if (found.empty())
      return;
    ShapeAnalysis shapes;
    if (failed(inferFunction(getOperation(), shapes)))
      return signalPassFailure();
    llvm::erase_if(found, [&](FlatProduct &product) { return !product.keepsLeadingAxes(shapes); });
    // Backwards, since the input of one may be the result of the one before it.
    for (FlatProduct &product : llvm::reverse(found))
      product.unflatten();
  }
};

} // namespace
} // namespace skerry::legalize
