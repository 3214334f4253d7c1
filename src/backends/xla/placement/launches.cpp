// Converts between launches and TensorFlow's own ways of placing ops.
#include "backends/xla/passes.h"
#include "dialects/tf_device/device_name.h"
#include "dialects/tf_device/regions.h"

namespace skerry::xla {

#define GEN_PASS_DEF_DEVICEATTRIBUTETOLAUNCH
#define GEN_PASS_DEF_LAUNCHFUNCTOCALL
#include "backends/xla/passes.h.inc"

namespace {

using namespace tf_device;

struct DeviceAttributeToLaunch : impl::DeviceAttributeToLaunchBase<DeviceAttributeToLaunch> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<Operation *> placed;
    getOperation().walk([&](Operation *op) {
      if (tf::isTfOp(op) && !deviceOf(op).empty() && !op->hasTrait<OpTrait::IsTerminator>())
        placed.push_back(op);
    });
    for (Operation *op : placed) {
      wrapInLaunch(op, deviceOf(op));
      op->removeAttr("device");
    }
  }
};

struct LaunchFuncToCall : impl::LaunchFuncToCallBase<LaunchFuncToCall> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk([](LaunchFuncOp launch) {
      OpBuilder builder(launch);
      StringAttr none = builder.getStringAttr("");
      launch->replaceAllUsesWith(tf::create<tf::PartitionedCallOp>(
          builder, launch.getLoc(), launch->getResultTypes(), launch->getOperands(),
          {{"f", launch.getFuncAttr()},
           {"device", launch.getDeviceAttr()},
           {"config", none},
           {"config_proto", none},
           {"executor_type", none}}));
      launch.erase();
    });
  }
};

} // namespace

} // namespace skerry::xla
