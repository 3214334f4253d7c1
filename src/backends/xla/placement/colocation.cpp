// Places the ops that feed a TPU next to their data or to their core.
#include "backends/xla/clustering/op_group.h"
#include "backends/xla/devices/placement.h"
#include "backends/xla/passes.h"
#include "dialects/diagnostics.h"
#include "dialects/tf/families.h"
#include "dialects/tf_device/regions.h"
#include "dialects/tf_executor/ops.h"

namespace skerry::xla {

#define GEN_PASS_DEF_TPUCOLOCATESPLITS
#define GEN_PASS_DEF_COLOCATETPUCOPYWITHDYNAMICSHAPE
#define GEN_PASS_DEF_EXTRACTTPUCOPYWITHDYNAMICSHAPE
#define GEN_PASS_DEF_REPLICAIDTODEVICEORDINAL
#include "backends/xla/passes.h.inc"

namespace {

using namespace tf;
using namespace tf_device;

struct TpuColocateSplits : impl::TpuColocateSplitsBase<TpuColocateSplits> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk([](SplitOp split) {
      auto whole = dyn_cast<OpResult>(split.getValue());
      if (!whole || !deviceOf(split).empty() || split->hasAttr("_class"))
        return;
      Operation *source = whole.getOwner();
      if (auto island = dyn_cast<tf_executor::IslandOp>(source))
        source = island.getBody()->back().getOperand(whole.getResultNumber()).getDefiningOp();
      if (Attribute group = source ? source->getAttr("_class") : nullptr)
        split->setAttr("_class", group);
    });
  }
};

struct ColocateTpuCopyWithDynamicShape
    : impl::ColocateTpuCopyWithDynamicShapeBase<ColocateTpuCopyWithDynamicShape> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk([](Operation *execute) {
      if (!isa<TPUExecuteOp, TPUExecuteAndUpdateVariablesOp>(execute) || deviceOf(execute).empty())
        return;
      for (Value operand : execute->getOperands()) {
        while (auto identity = operand.getDefiningOp<IdentityOp>())
          operand = identity.getInput();
        if (auto copy = operand.getDefiningOp<TPUCopyWithDynamicShapeOp>())
          setDevice(copy, deviceOf(execute));
      }
    });
  }
};

/// The first core of the host that `launch` runs on, which must be the first host.
Expected<std::string> findFirstCore(LaunchOp launch) {
  if (launch.getDevice() == hostAlias(0))
    return coreAlias(0);
  DeviceName core =
      SKERRY_TRY(listTpus(launch->getParentOfType<ModuleOp>())).front().front().device;
  if (DeviceName::parse(launch.getDevice()) != core.hostCpu())
    return fail("the copy to the TPU is not on the first host\nPlace it on {0}.",
                core.hostCpu().str());
  return core.str();
}

/// Moves `copy` out of `launch`, into one of its own on `core`.
void moveToCore(Operation *copy, Operation *launch, StringRef core) {
  SmallVector<Value> needed(llvm::make_filter_range(
      findInputs(copy), [&](Value input) { return input.getParentBlock() == &blockOf(launch); }));
  launch = tf_device::appendResults(launch, needed);
  copy->moveAfter(launch);
  for (auto [inner, outer] : llvm::zip(needed, launch->getResults().take_back(needed.size())))
    copy->replaceUsesOfWith(inner, outer);
  llvm::BitVector unused(launch->getNumResults());
  for (auto [result, inner] : resultsWithSources(launch))
    if (inner.getDefiningOp() == copy) {
      result.replaceAllUsesWith(inner);
      unused.set(result.getResultNumber());
    }
  tf_device::eraseResults(launch, unused);
  wrapInLaunch(copy, core);
}

struct ExtractTpuCopyWithDynamicShape
    : impl::ExtractTpuCopyWithDynamicShapeBase<ExtractTpuCopyWithDynamicShape> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<Operation *> copies;
    getOperation().walk([&](TPUCopyWithDynamicShapeOp copy) {
      if (isa<LaunchOp>(copy->getParentOp()) &&
          llvm::all_of(copy->getUsers(),
                       [&](Operation *user) { return user == copy->getBlock()->getTerminator(); }))
        copies.push_back(copy);
    });
    for (Operation *copy : copies) {
      Expected<std::string> core = findFirstCore(cast<LaunchOp>(copy->getParentOp()));
      if (!core) {
        (void)report(copy, core.takeError());
        return signalPassFailure();
      }
      moveToCore(copy, copy->getParentOp(), *core);
    }
  }
};

struct ReplicaIdToDeviceOrdinal : impl::ReplicaIdToDeviceOrdinalBase<ReplicaIdToDeviceOrdinal> {
  using Base::Base;

  void runOnOperation() override {
    auto hosts = llvm::expectedToOptional(listTpus(getOperation()->getParentOfType<ModuleOp>()));
    if (!hosts)
      return;
    getOperation().walk([&](Operation *op) {
      auto replica = op->getAttrOfType<IntegerAttr>("_xla_replica_id");
      if (replica && op->hasAttr("device_ordinal") &&
          tf::familyOf(op) == tf::Family::EmbeddingInput)
        op->setAttr("device_ordinal",
                    Builder(op).getI64IntegerAttr(replica.getValue().getSExtValue() %
                                                  std::ssize(hosts->front())));
    });
  }
};

} // namespace

} // namespace skerry::xla
