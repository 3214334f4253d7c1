// Small changes to the bodies of clusters.
#include "backends/xla/clustering/cleanup.h"

#include "analysis/call_sites.h"
#include "backends/xla/passes.h"
#include "dialects/tf_device/attributes.h"
#include "dialects/tf_device/device_name.h"
#include "dialects/tf_device/regions.h"

#include <mlir/Transforms/RegionUtils.h>

namespace skerry::xla {

#define GEN_PASS_DEF_CLEANUPCLUSTERATTRIBUTES
#define GEN_PASS_DEF_CLUSTERCONSTANTSINKING
#define GEN_PASS_DEF_TPUIDENTITYPRUNING
#define GEN_PASS_DEF_INLINECLUSTERS
#include "backends/xla/passes.h.inc"

using namespace tf_device;

void removeMembershipAttributes(ClusterOp cluster) {
  blockOf(cluster).walk([](Operation *op) {
    op->removeAttr(kReplicationInfo);
    op->removeAttr(kCompileDeviceType);
    op->removeAttr("_class");
    if (!isa<LaunchOp, LaunchFuncOp>(op) && !findLogicalCore(deviceOf(op)))
      op->removeAttr("device");
  });
}

namespace {

struct CleanUpClusterAttributes : impl::CleanUpClusterAttributesBase<CleanUpClusterAttributes> {
  using Base::Base;

  void runOnOperation() override { getOperation().walk(removeMembershipAttributes); }
};

struct ClusterConstantSinking : impl::ClusterConstantSinkingBase<ClusterConstantSinking> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk([](ClusterOp cluster) {
      llvm::SetVector<Value> captured;
      getUsedValuesDefinedAbove(cluster.getBodyRegion(), captured);
      auto builder = OpBuilder::atBlockBegin(&blockOf(cluster));
      for (Value value : captured) {
        if (!isConstant(value))
          continue;
        Operation *constant = value.getDefiningOp();
        replaceAllUsesInRegionWith(value, builder.clone(*constant)->getResult(0),
                                   cluster.getBodyRegion());
        if (constant->use_empty())
          constant->erase();
      }
    });
  }
};

struct TpuIdentityPruning : impl::TpuIdentityPruningBase<TpuIdentityPruning> {
  using Base::Base;

  void runOnOperation() override {
    SymbolTableCollection symbols;
    llvm::SetVector<Operation *> compiled;
    getOperation().walk([&](ClusterOp cluster) {
      compiled.insert(cluster);
      compiled.insert_range(findReachedFunctions(cluster.getOperation(), symbols));
    });
    for (Operation *root : compiled)
      root->walk([](Operation *op) {
        // An identity that places or shards its value has to stay.
        if (isa<tf::IdentityOp, tf::IdentityNOp>(op) && !op->hasAttr(kXlaSharding) &&
            findLogicalCore(deviceOf(op)).value_or(0) == 0 &&
            llvm::equal(op->getOperandTypes(), op->getResultTypes())) {
          op->replaceAllUsesWith(op->getOperands());
          op->erase();
        }
      });
  }
};

struct InlineClusters : impl::InlineClustersBase<InlineClusters> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk([](ClusterOp cluster) { inlineBody(cluster); });
  }
};

} // namespace

} // namespace skerry::xla
