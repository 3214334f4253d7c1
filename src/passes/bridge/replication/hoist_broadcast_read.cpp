#include "dialects/tf_device/device_name.h"
#include "dialects/tf_device/regions.h"
#include "passes/bridge/clustering/op_group.h"
#include "passes/bridge/passes.h"

namespace skerry::bridge {

#define GEN_PASS_DEF_HOISTBROADCASTREAD
#include "passes/bridge/passes.h.inc"

namespace {

using namespace tf_device;

struct HoistBroadcastRead : impl::HoistBroadcastReadBase<HoistBroadcastRead> {
  using Base::Base;

  void runOnOperation() override {
    SideEffects effects(getOperation());
    getOperation().walk([&](ReplicateOp replicate) {
      OpGroup staying(effects);
      for (Operation &op : llvm::make_early_inc_range(blockOf(replicate))) {
        auto read = dyn_cast<tf::ReadVariableOp>(op);
        if (read && read.getResource().getParentBlock() != op.getBlock() &&
            deviceTypeOf(deviceOf(read.getResource())) == "CPU" && !staying.conflictsWith(read))
          op.moveBefore(replicate);
        else
          staying.insert(&op);
      }
    });
  }
};

} // namespace

} // namespace skerry::bridge
