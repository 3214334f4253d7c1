// Passes that change how a function obtains its variables and assets.
#include "analysis/handle_flow.h"
#include "compat/saved_model/passes.h"
#include "dialects/tf/ops.h"
#include "dialects/tf/variables.h"
#include "dialects/tf_type/constants.h"
#include "prepare/variables/bound_inputs.h"
#include "prepare/variables/signatures.h"

#include "llvm/Support/Path.h"

namespace skerry::compat {

#define GEN_PASS_DEF_DEDUPLICATEBOUNDINPUTS
#define GEN_PASS_DEF_SINKASSETS
#define GEN_PASS_DEF_FREEZEASSETS
#define GEN_PASS_DEF_LOCALIZEVARHANDLES
#include "compat/saved_model/passes.h.inc"

namespace {

using namespace tf_saved_model;

struct DeduplicateBoundInputs : impl::DeduplicateBoundInputsBase<DeduplicateBoundInputs> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<Value> repeated;
    for (auto function : getOperation().getOps<FuncOp>()) {
      DenseMap<Attribute, Value> first;
      for (BlockArgument argument : function.getArguments()) {
        Attribute name = function.getArgAttr(argument.getArgNumber(), kBoundInput);
        if (name && !first.try_emplace(name, argument).second) {
          argument.replaceAllUsesWith(first[name]);
          repeated.push_back(argument);
        }
      }
    }
    if (failed(prepare::eraseCarried(repeated)))
      signalPassFailure();
  }
};

/// A constant with the path of `asset`, at the start of the function that `argument` belongs to.
Value createPath(AssetOp asset, Value argument, StringRef folder, ArrayRef<int64_t> shape) {
  llvm::SmallString<128> path(folder);
  llvm::sys::path::append(path, asset.getFilename());
  OpBuilder builder = OpBuilder::atBlockBegin(argument.getParentBlock());
  return tf::createConstant(
      builder, asset.getLoc(),
      toAttribute(asset.getContext(), Tensor::of<StringRef>(shape, path.str())));
}

struct SinkAssets : impl::SinkAssetsBase<SinkAssets> {
  using Base::Base;

  void runOnOperation() override {
    prepare::BoundInputs bound(getOperation());
    SmallVector<Value> replaced;
    for (auto asset : llvm::make_early_inc_range(getOperation().getOps<AssetOp>())) {
      for (Value argument : bound.argumentsOf(asset)) {
        argument.replaceAllUsesWith(createPath(asset, argument, folder, {}));
        replaced.push_back(argument);
      }
      asset.erase();
    }
    if (failed(prepare::eraseCarried(replaced)))
      return signalPassFailure();
    prepare::updateSignatures(getOperation());
  }
};

struct FreezeAssets : impl::FreezeAssetsBase<FreezeAssets> {
  using Base::Base;

  void runOnOperation() override {
    prepare::BoundInputs bound(getOperation());
    SmallVector<Value> replaced;
    for (auto asset : getOperation().getOps<AssetOp>()) {
      for (Value argument : bound.argumentsOf(asset)) {
        if (!llvm::all_of(argument.getUsers(), llvm::IsaPred<tf::InitializeTableFromTextFileV2Op>))
          continue;
        if (!argument.use_empty())
          argument.replaceAllUsesWith(createPath(asset, argument, folder, 1));
        replaced.push_back(argument);
      }
    }
    if (failed(prepare::eraseCarried(replaced)))
      signalPassFailure();
  }
};

/// A new handle to the resource that `origin` names, or null if it names none.
Value recreateHandle(Value origin, OpBuilder &builder, const SymbolTable &symbols) {
  if (auto argument = dyn_cast<BlockArgument>(origin)) {
    auto function = dyn_cast<FuncOp>(argument.getOwner()->getParentOp());
    auto global = function && argument.getOwner()->isEntryBlock()
                      ? dyn_cast_if_present<GlobalTensorOp>(
                            lookupBoundInput(function, argument.getArgNumber(), symbols))
                      : nullptr;
    return global ? prepare::createNamedHandle(builder, global) : nullptr;
  }
  Operation *source = origin.getDefiningOp();
  if (!isa<tf::VarHandleOp, tf::IteratorOp>(source) || !tf::hasSharedName(source))
    return nullptr;
  return builder.clone(*source)->getResult(0);
}

struct LocalizeVarHandles : impl::LocalizeVarHandlesBase<LocalizeVarHandles> {
  using Base::Base;

  void runOnOperation() override {
    HandleFlow flow(getOperation());
    SymbolTable symbols(getOperation());
    SmallVector<std::pair<OpOperand *, Value>> uses;
    getOperation().walk([&](TableOp op) {
      for (OpOperand &use : op->getOpOperands())
        if (isResource(use.get()) && flow.targetsOf(use).empty())
          if (Value origin = flow.findOrigin(use.get());
              origin && (origin != use.get() || isa<BlockArgument>(origin)))
            uses.emplace_back(&use, origin);
    });
    for (auto [use, origin] : uses) {
      OpBuilder builder(use->getOwner());
      if (Value handle = recreateHandle(origin, builder, symbols))
        use->set(handle);
    }
  }
};

} // namespace

} // namespace skerry::compat
