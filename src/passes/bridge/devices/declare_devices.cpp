#include "dialects/diagnostics.h"
#include "dialects/tf_device/device_name.h"
#include "passes/bridge/passes.h"

namespace skerry::bridge {

#define GEN_PASS_DEF_DECLAREDEVICES
#include "passes/bridge/passes.h.inc"

namespace {

struct DeclareDevices : impl::DeclareDevicesBase<DeclareDevices> {
  using Base::Base;

  void runOnOperation() override {
    if (devices.empty())
      return;
    ModuleOp module = getOperation();
    module->setAttr("tf.devices",
                    Builder(module).getStrArrayAttr(llvm::to_vector_of<StringRef>(devices)));
    if (Error error = tf_device::listDevices(module).takeError()) {
      (void)report(module, std::move(error));
      signalPassFailure();
    }
  }
};

} // namespace

} // namespace skerry::bridge
