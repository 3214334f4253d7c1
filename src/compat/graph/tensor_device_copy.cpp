// Removes the identities that copy a tensor to the device that it is already on.
#include "compat/graph/passes.h"
#include "rewrite/terms.h"

namespace skerry::compat {

#define GEN_PASS_DEF_TENSORDEVICECOPY
#include "compat/graph/passes.h.inc"

namespace {

/// Nothing for a value that a region receives, which may come from several places.
std::optional<StringRef> findDevice(Value value) {
  if (Operation *op = value.getDefiningOp())
    return deviceOf(op);
  auto function = dyn_cast<FuncOp>(value.getParentBlock()->getParentOp());
  if (!function || !value.getParentBlock()->isEntryBlock())
    return std::nullopt;
  auto device =
      function.getArgAttrOfType<StringAttr>(cast<BlockArgument>(value).getArgNumber(), "tf.device");
  return device ? device.getValue() : "";
}

Outcome copyInPlace(TableOp op, Emitter &) {
  bool staysPut = llvm::all_of(op->getOperands(),
                               [&](Value operand) { return findDevice(operand) == deviceOf(op); });
  return staysPut ? SmallVector<Value>(op->getOperands()) : Outcome();
}

struct TensorDeviceCopy : impl::TensorDeviceCopyBase<TensorDeviceCopy> {
  using Base::Base;

  void runOnOperation() override {
    RuleSet rules;
    rules.add<tf::IdentityOp, tf::IdentityNOp>(copyInPlace);
    applyOnce(getOperation(), rules);
  }
};

} // namespace

} // namespace skerry::compat
