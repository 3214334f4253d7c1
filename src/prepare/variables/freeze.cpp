// Turns variables that are only read into constants, through calls, branches and loops.
#include "analysis/resource_uses.h"
#include "dialects/tf/ops.h"
#include "dialects/tf_type/constants.h"
#include "prepare/passes.h"
#include "prepare/variables/bound_inputs.h"
#include "prepare/variables/signatures.h"

namespace skerry::prepare {

#define GEN_PASS_DEF_FREEZEGLOBALTENSORS
#define GEN_PASS_DEF_FREEZEVARIABLES
#include "prepare/passes.h.inc"

namespace {

using namespace tf;
using namespace tf_saved_model;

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

/// A global tensor is reached through the arguments that are bound to it, and by its name.
class GlobalHandles {
public:
  explicit GlobalHandles(ModuleOp module) : bound(module), named(findNamedHandles(module)) {}

  SmallVector<Value, 1> of(GlobalTensorOp global) {
    SmallVector<Value, 1> handles = named.lookup(global.getSymName());
    llvm::append_range(handles, bound.argumentsOf(global));
    return handles;
  }

private:
  BoundInputs bound;
  llvm::StringMap<SmallVector<Value, 1>> named;
};

/// Replaces the reads of variables by constants, and then removes their handles all at once.
class Freezer {
public:
  LogicalResult freeze(GlobalTensorOp global, const ResourceUses &uses) {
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
    llvm::append_range(handles, uses.aliases);
    frozen.push_back(global);
    return success();
  }

  LogicalResult finish(ModuleOp module) {
    if (failed(eraseCarried(handles)))
      return failure();
    for (GlobalTensorOp global : frozen)
      global.erase();
    updateSignatures(module);
    return success();
  }

private:
  SmallVector<Value> handles;
  SmallVector<GlobalTensorOp> frozen;
};

struct FreezeGlobalTensors : impl::FreezeGlobalTensorsBase<FreezeGlobalTensors> {
  using Base::Base;

  void runOnOperation() override {
    if (getOperation().getOps<GlobalTensorOp>().empty())
      return;
    GlobalHandles handles(getOperation());
    HandleFlow flow(getOperation());
    Freezer freezer;
    for (auto global : getOperation().getOps<GlobalTensorOp>())
      if (failed(freeze(global, ResourceUses(handles.of(global), flow), freezer)))
        return signalPassFailure();
    if (failed(freezer.finish(getOperation())))
      signalPassFailure();
  }

  LogicalResult freeze(GlobalTensorOp global, const ResourceUses &uses, Freezer &freezer) {
    auto skip = [&](StringRef reason) -> LogicalResult {
      if (allowMutable)
        return success();
      return global.emitError(reason) << "\nSet allow-mutable-tensors=true to keep it a variable.";
    };
    if (global.getIsMutable() || !global.getValueAttr())
      return skip("the variable is mutable, so it cannot be frozen");
    if (!uses.writes.empty())
      return uses.writes.front()->emitError("the op may write the immutable variable ")
             << global.getSymNameAttr() << "\nMark its global tensor is_mutable.";
    if (uses.isShared)
      return skip("the variable cannot be frozen, since its reads may also read another one");
    if (uses.aliases.empty() && !allowMutable)
      return emitError(getOperation().getLoc(), "no argument is bound to the global tensor ")
             << global.getSymNameAttr()
             << "\nRun -tf-saved-model-optimize-global-tensors first, which removes it.";
    return freezer.freeze(global, uses);
  }
};

/// Whether `write` only gives a variable the value that its global tensor already has.
bool restores(Operation *write) {
  auto type = write->getParentOp()->getAttrOfType<StringAttr>(kInitializerType);
  return isa<AssignVariableOp>(write) && type && type == "restore_op";
}

struct FreezeVariables : impl::FreezeVariablesBase<FreezeVariables> {
  using Base::Base;

  void runOnOperation() override {
    GlobalHandles handles(getOperation());
    HandleFlow flow(getOperation());
    Freezer freezer;
    for (auto global : getOperation().getOps<GlobalTensorOp>()) {
      ResourceUses uses(handles.of(global), flow);
      if (!global.getValueAttr() || isExported(global) || uses.isShared ||
          !llvm::all_of(uses.writes, restores))
        continue;
      for (Operation *restore : uses.writes)
        restore->erase();
      if (failed(freezer.freeze(global, uses)))
        return signalPassFailure();
    }
    if (failed(freezer.finish(getOperation())))
      signalPassFailure();
  }
};

} // namespace

} // namespace skerry::prepare
