#include "dialects/tf/ops.h"
#include "dialects/tf_device/ops.h"
#include "passes/graph/resource_lifter.h"
#include "passes/graph/signatures.h"
#include "passes/tpu/passes.h"

namespace skerry::tpu {

#define GEN_PASS_DEF_RESOURCEOPLIFTING
#define GEN_PASS_DEF_RESOURCEOPLIFTINGFORMAIN
#include "passes/tpu/passes.h.inc"

namespace {

struct ResourceOpLifting : impl::ResourceOpLiftingBase<ResourceOpLifting> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<Operation *> clusters;
    getOperation().walk([&](tf_device::ClusterOp cluster) { clusters.push_back(cluster); });
    graph::ResourceLifter lifter(getOperation());
    for (Operation *cluster : clusters)
      if (failed(lifter.liftOutOf(cluster)))
        return signalPassFailure();
    graph::updateSignatures(getOperation());
  }
};

struct ResourceOpLiftingForMain : impl::ResourceOpLiftingForMainBase<ResourceOpLiftingForMain> {
  using Base::Base;

  void runOnOperation() override {
    auto main = getOperation().lookupSymbol<FuncOp>("main");
    if (main && failed(graph::ResourceLifter(getOperation()).liftWithin(main)))
      return signalPassFailure();
    graph::updateSignatures(getOperation());
  }
};

} // namespace

} // namespace skerry::tpu
