// Converts between a GraphDef's legacy attributes for compilation and replication, and the IR's.
#include "backends/xla/passes.h"
#include "dialects/tf_device/attributes.h"
#include "dialects/tf_device/device_name.h"

namespace skerry::xla {

#define GEN_PASS_DEF_CANONICALIZECOMPILEATTRIBUTES
#define GEN_PASS_DEF_CONVERTTOLEGACYCOMPILEATTRIBUTES
#include "backends/xla/passes.h.inc"

namespace {

using namespace tf_device;

struct CanonicalizeCompileAttributes
    : impl::CanonicalizeCompileAttributesBase<CanonicalizeCompileAttributes> {
  using Base::Base;

  void runOnOperation() override {
    Builder builder(&getContext());
    getOperation().walk([&](Operation *op) {
      if (isSet(op, kMustCompile))
        op->setAttr(kCompileDeviceType, builder.getStringAttr(deviceTypeOf(deviceOf(op))));
      op->removeAttr(kMustCompile);
      if (Attribute cluster = op->removeAttr(kTpuReplicate)) {
        op->setAttr(kReplicationInfo, cluster);
        op->setAttr(kCompileDeviceType, builder.getStringAttr("TPU"));
      }
    });
  }
};

struct ConvertToLegacyCompileAttributes
    : impl::ConvertToLegacyCompileAttributesBase<ConvertToLegacyCompileAttributes> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk([&](Operation *op) {
      if (failed(verifyCompileAttributes(op)))
        return signalPassFailure();
      if (Attribute cluster = op->removeAttr(kReplicationInfo)) {
        op->setAttr(kTpuReplicate, cluster);
        op->removeAttr(kCompileDeviceType);
      }
    });
  }
};

} // namespace

} // namespace skerry::xla
