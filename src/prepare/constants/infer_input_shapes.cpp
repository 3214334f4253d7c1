// Gives the inputs of unknown rank the shapes that their users tell.
#include "analysis/source_shapes.h"
#include "dialects/tf_saved_model/ops.h"
#include "prepare/passes.h"
#include "rewrite/fold.h"

namespace skerry::prepare {

#define GEN_PASS_DEF_INFERINPUTSHAPES
#include "prepare/passes.h.inc"

namespace {

struct InferInputShapes : impl::InferInputShapesBase<InferInputShapes> {
  using Base::Base;

  void runOnOperation() override {
    FuncOp function = getOperation();
    if (!function.isPublic())
      return;
    SmallVector<SourceShape> sources = inferSourceShapes(function);
    for (auto &[value, shape, isAssumed] : sources) {
      value.setType(RankedTensorType::get(shape, getElementTypeOrSelf(value)));
      if (isAssumed)
        function.setArgAttr(cast<BlockArgument>(value).getArgNumber(),
                            tf_saved_model::kAssumedShape, UnitAttr::get(&getContext()));
    }
    if (sources.empty())
      return;
    function.setType(FunctionType::get(&getContext(), function.front().getArgumentTypes(),
                                       function.getResultTypes()));
    if (failed(foldFunction(function)))
      signalPassFailure();
  }
};

} // namespace
} // namespace skerry::prepare
