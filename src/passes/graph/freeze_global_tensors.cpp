#include "analysis/resource_uses.h"
#include "dialects/tf/ops.h"
#include "passes/graph/bound_inputs.h"
#include "passes/graph/passes.h"
#include "passes/rewrite/rules.h"

namespace skerry::graph {

#define GEN_PASS_DEF_FREEZEGLOBALTENSORS
#include "passes/graph/passes.h.inc"

namespace {

using namespace tf;
using tf_saved_model::GlobalTensorOp;

/// What `read` computes, from the value of the variable instead of its handle.
Value readFrom(Value value, Operation *read) {
  OpBuilder builder(read);
  Location location = read->getLoc();
  Type type = read->getResult(0).getType();
  auto constant = [&](const Tensor &tensor) {
    return createConstant(builder, location, toAttribute(builder.getContext(), tensor));
  };
  if (auto gather = dyn_cast<ResourceGatherOp>(read)) {
    Value axis = constant(Tensor::scalar(gather.getBatchDims()));
    return create<GatherV2Op>(builder, location, type, {value, gather.getIndices(), axis},
                              {{"batch_dims", gather.get<Attribute>("batch_dims")}})
        .getResult();
  }
  if (auto gather = dyn_cast<ResourceGatherNdOp>(read))
    return create<GatherNdOp>(builder, location, type, {value, gather.getIndices()}).getResult();
  if (isa<VariableShapeOp>(read))
    return create<ShapeOp>(builder, location, type, value).getResult();
  return isa<VarIsInitializedOp>(read) ? constant(Tensor::scalar(true)) : value;
}

LogicalResult freeze(GlobalTensorOp global, BlockArgument argument) {
  ResourceUses uses(argument);
  if (uses.mayWrite)
    return global.emitError("the variable is immutable, but is passed to an op that may write it");
  for (Operation *read : uses.reads) {
    OpBuilder builder(read);
    Value value = readFrom(createConstant(builder, global.getLoc(), global.getValueAttr()), read);
    if (dtypeOf(value) != dtypeOf(read->getResult(0)) ||
        (!isa<VariableShapeOp, VarIsInitializedOp>(read) &&
         toDType(global.getType()) != dtypeOf(value)))
      return emitError(read->getLoc(),
                       "it reads the variable as another element type\nExport the model again.");
    read->replaceAllUsesWith(ValueRange(value));
    read->erase();
  }
  for (Operation *alias : llvm::reverse(uses.aliases))
    alias->erase();
  return success();
}

struct FreezeGlobalTensors : impl::FreezeGlobalTensorsBase<FreezeGlobalTensors> {
  using Base::Base;

  void runOnOperation() override {
    auto isFrozen = [](GlobalTensorOp global) {
      return !global.getIsMutable() && global.getValueAttr();
    };
    BoundInputs bound(getOperation());
    for (auto global : getOperation().getOps<GlobalTensorOp>()) {
      if (!isFrozen(global)) {
        if (allowMutable)
          continue;
        global.emitError("the variable is mutable, so it cannot be frozen");
        return signalPassFailure();
      }
      for (BlockArgument argument : bound.argumentsOf(global))
        if (failed(freeze(global, argument)))
          return signalPassFailure();
    }
    bound.eraseUnused(isFrozen);
    llvm::for_each(getOperation().getOps<FuncOp>(), updateResultTypes);
  }
};

} // namespace
} // namespace skerry::graph
