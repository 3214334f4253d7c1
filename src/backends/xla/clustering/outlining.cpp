// Outlines the body of each cluster or launch into a function.
#include "backends/xla/passes.h"
#include "dialects/tf_device/attributes.h"
#include "dialects/tf_device/regions.h"
#include "rewrite/outline.h"

namespace skerry::xla {

#define GEN_PASS_DEF_CLUSTEROUTLINING
#define GEN_PASS_DEF_LAUNCHOUTLINING
#include "backends/xla/passes.h.inc"

namespace {

using namespace tf_device;

/// Replaces each `Op` by a `Call` of a function with its body.
template <typename Op, typename Call>
void outlineAll(ModuleOp module) {
  SymbolTable symbols(module);
  SmallVector<Operation *> ops;
  module.walk([&](Op op) { ops.push_back(op); });
  for (Operation *op : ops) {
    StringRef name = findString(op, kOutlinedName);
    SmallVector<Value> captures = findCaptures(op->getRegions());
    FuncOp function = outlineRegion(op->getRegion(0), name.empty() ? "_func" : name, captures);
    symbols.insert(function);
    OperationState call(op->getLoc(), Call::getOperationName(), captures, op->getResultTypes(),
                        op->getAttrDictionary().getValue());
    call.attributes.set("func", SymbolRefAttr::get(function));
    op->replaceAllUsesWith(OpBuilder(op).create(call));
    op->erase();
  }
}

struct ClusterOutlining : impl::ClusterOutliningBase<ClusterOutlining> {
  using Base::Base;

  void runOnOperation() override { outlineAll<ClusterOp, ClusterFuncOp>(getOperation()); }
};

struct LaunchOutlining : impl::LaunchOutliningBase<LaunchOutlining> {
  using Base::Base;

  void runOnOperation() override { outlineAll<LaunchOp, LaunchFuncOp>(getOperation()); }
};

} // namespace

} // namespace skerry::xla
