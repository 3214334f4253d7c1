// Passes that make constants take less room in the file.
#include "backends/tflite/optimize/values.h"
#include "compat/tflite/passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace skerry::compat {

#define GEN_PASS_DEF_REDUCETYPEPRECISION
#define GEN_PASS_DEF_UNFOLDLARGESPLATS
#include "compat/tflite/passes.h.inc"

namespace {

struct ReduceTypePrecision : impl::ReduceTypePrecisionBase<ReduceTypePrecision> {
  using Base::Base;

  void runOnOperation() override {
    Type int4 = IntegerType::get(&getContext(), 4);
    getOperation().walk([&](arith::ConstantOp op) {
      auto elements = dyn_cast<DenseIntElementsAttr>(op.getValue());
      if (!elements || !elements.getElementType().isSignlessInteger(8) ||
          !llvm::all_of(elements.getValues<int8_t>(), llvm::isInt<4>))
        return;
      DenseElementsAttr narrow =
          elements.mapValues(int4, [](const APInt &element) { return element.trunc(4); });
      op.setValueAttr(narrow);
      op.getResult().setType(narrow.getType());
    });
  }
};

struct UnfoldLargeSplats : impl::UnfoldLargeSplatsBase<UnfoldLargeSplats> {
  using Base::Base;

  void runOnOperation() override {
    constexpr int64_t kMostBits = 1'000'000;
    getOperation().walk([&](arith::ConstantOp op) {
      auto splat = dyn_cast<SplatElementsAttr>(op.getValue());
      if (!splat || !isRanked(op) || !splat.getElementType().isIntOrFloat() ||
          splat.getNumElements() <= kMostBits / splat.getType().getElementTypeBitWidth())
        return;
      Emitter e(op);
      auto scalar = cast<ShapedType>(optimize::withShape(op, {}));
      Value shape = e.constant(Tensor::vector(shapeOf(op)));
      Value filled = e.make<tfl::FillOp>(
          op.getType(), {shape, e.liteConstant(splat.resizeSplat(scalar), scalar)});
      if (optimize::isRunnable(filled))
        e.replaceRoot(filled);
    });
  }
};

} // namespace

} // namespace skerry::compat
