// Wraps the ops that are marked for the host in launches, and unwraps them later. Otherwise the new
// ops from inlining a call or decomposing an op would lack the mark.
#include "backends/xla/host/host_ops.h"
#include "backends/xla/passes.h"
#include "dialects/tf_device/regions.h"

namespace skerry::xla {

#define GEN_PASS_DEF_SHIELDHOSTOPS
#define GEN_PASS_DEF_UNSHIELDHOSTOPS
#include "backends/xla/passes.h.inc"

namespace {

using namespace tf_device;

void moveMarks(Operation *from, ArrayRef<Operation *> to) {
  for (StringRef name : {kOutsideCompilation, kMapped})
    if (Attribute mark = from->removeAttr(name))
      for (Operation *op : to)
        op->setAttr(name, mark);
}

struct ShieldHostOps : impl::ShieldHostOpsBase<ShieldHostOps> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<Operation *> marked;
    getOperation().walk([&](Operation *op) {
      if (tf::isTfOp(op) && isMarkedForHost(op))
        marked.push_back(op);
    });
    for (Operation *op : marked)
      moveMarks(op, wrapInLaunch(op, "").getOperation());
  }
};

struct UnshieldHostOps : impl::UnshieldHostOpsBase<UnshieldHostOps> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk([](LaunchOp launch) {
      if (!isMarkedForHost(launch))
        return;
      moveMarks(launch,
                llvm::to_vector(llvm::make_pointer_range(blockOf(launch).without_terminator())));
      inlineBody(launch);
    });
  }
};

} // namespace

} // namespace skerry::xla
