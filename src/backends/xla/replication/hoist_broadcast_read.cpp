// Hoists the reads of shared CPU variables out of a `tf_device.replicate`, so that each runs once.
#include "backends/xla/clustering/op_group.h"
#include "backends/xla/passes.h"
#include "dialects/tf_device/device_name.h"
#include "dialects/tf_device/regions.h"

namespace skerry::xla {

#define GEN_PASS_DEF_HOISTBROADCASTREAD
#include "backends/xla/passes.h.inc"

namespace {

using namespace tf_device;

bool readsSharedHostVariable(Operation &op) {
  auto read = dyn_cast<tf::ReadVariableOp>(op);
  return read && read.getResource().getParentBlock() != op.getBlock() &&
         deviceTypeOf(deviceOf(read.getResource())) == "CPU";
}

struct HoistBroadcastRead : impl::HoistBroadcastReadBase<HoistBroadcastRead> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<ReplicateOp> replicates;
    getOperation().walk([&](ReplicateOp replicate) {
      if (llvm::any_of(blockOf(replicate), readsSharedHostVariable))
        replicates.push_back(replicate);
    });
    if (replicates.empty())
      return markAllAnalysesPreserved();

    SideEffects effects(getOperation());
    for (ReplicateOp replicate : replicates) {
      OpGroup staying(effects);
      for (Operation &op : llvm::make_early_inc_range(blockOf(replicate))) {
        if (readsSharedHostVariable(op) && !staying.conflictsWith(&op))
          op.moveBefore(replicate);
        else
          staying.insert(&op);
      }
    }
  }
};

} // namespace

} // namespace skerry::xla
