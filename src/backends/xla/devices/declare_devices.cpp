// Records the devices given on the command line in the module's `tf.devices`, and validates them.
#include "backends/xla/passes.h"
#include "dialects/diagnostics.h"
#include "dialects/tf_device/device_name.h"

namespace skerry::xla {

#define GEN_PASS_DEF_DECLAREDEVICES
#include "backends/xla/passes.h.inc"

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

} // namespace skerry::xla
