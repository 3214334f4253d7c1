// The passes that run `ResourceLifter`: on each cluster, or on the main function.
#include "backends/xla/passes.h"
#include "backends/xla/resources/resource_lifter.h"
#include "dialects/tf/ops.h"
#include "dialects/tf_device/ops.h"
#include "prepare/variables/signatures.h"

namespace skerry::xla {

#define GEN_PASS_DEF_RESOURCEOPLIFTING
#define GEN_PASS_DEF_RESOURCEOPLIFTINGFORMAIN
#include "backends/xla/passes.h.inc"

namespace {

struct ResourceOpLifting : impl::ResourceOpLiftingBase<ResourceOpLifting> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<Operation *> clusters;
    getOperation().walk([&](tf_device::ClusterOp cluster) { clusters.push_back(cluster); });
    ResourceLifter lifter(getOperation());
    for (Operation *cluster : clusters)
      if (failed(lifter.liftOutOf(cluster)))
        return signalPassFailure();
    prepare::updateSignatures(getOperation());
  }
};

struct ResourceOpLiftingForMain : impl::ResourceOpLiftingForMainBase<ResourceOpLiftingForMain> {
  using Base::Base;

  void runOnOperation() override {
    auto main = getOperation().lookupSymbol<FuncOp>("main");
    if (main && failed(ResourceLifter(getOperation()).liftWithin(main)))
      return signalPassFailure();
    prepare::updateSignatures(getOperation());
  }
};

} // namespace

} // namespace skerry::xla
