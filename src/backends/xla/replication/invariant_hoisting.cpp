// Hoists the ops that give the same result in every replica out of a `tf_device.replicate`.
#include "backends/xla/clustering/op_group.h"
#include "backends/xla/passes.h"
#include "dialects/tf/runtime_ops.h"
#include "dialects/tf_device/device_name.h"
#include "dialects/tf_device/regions.h"

namespace skerry::xla {

#define GEN_PASS_DEF_REPLICATEINVARIANTOPHOISTING
#include "backends/xla/passes.h.inc"

namespace {

using namespace tf;
using namespace tf_device;

/// Whether `op` is placed on a device that differs between the replicas.
bool isOnAlias(Operation *op, ReplicateOp replicate) {
  return findAliasedDevices(replicate, deviceOf(op)) != nullptr;
}

/// All replicas run one program, so the first one's shapes stand for the others'.
void takeShapeFromFirstReplica(ShapeOp shape, ReplicateOp replicate) {
  auto read = shape.getInput().getDefiningOp<ReadVariableOp>();
  Value input = read ? read.getResource() : shape.getInput();
  if (findReplicateOf(input) != replicate || isOnAlias(shape->getParentOp(), replicate))
    return;
  Value first = replicate.getReplicaOperand(cast<BlockArgument>(input), 0);
  if (!read)
    return shape->setOperand(0, first);
  // An assignment in between may have changed the variable's shape.
  if (llvm::any_of(input.getUsers(), [&](Operation *user) {
        Operation *assign =
            isa<AssignVariableOp>(user) ? read->getBlock()->findAncestorOpInBlock(*user) : nullptr;
        return assign && assign->isBeforeInBlock(read);
      }))
    return;
  OpBuilder builder(read);
  shape->replaceAllUsesWith(
      create<VariableShapeOp>(builder, shape->getLoc(), shape->getResultTypes(), first));
  shape->erase();
}

/// Whether each replica has to run `op` for itself, even on the same operands.
bool hasEffectsPerReplica(Operation *op, ReplicateOp replicate) {
  if (isa<VariableShapeOp>(op))
    return llvm::any_of(op->getOperand(0).getUsers(), [&](Operation *user) {
      return isa<AssignVariableOp>(user) && replicate->isProperAncestor(user);
    });
  if (isa<_TPUDeviceOrdinalPlaceholderOp, ClusterOp, ClusterFuncOp, func::CallOp>(op))
    return true;
  if (!OpSpec::of(op->getName()))
    return !op->hasTrait<OpTrait::IsTerminator>() && llvm::any_of(op->getOperands(), isResource);
  return !isStateless(op) && !isa<_TPUCompileMlirOp, TPUCompileSucceededAssertOp>(op);
}

bool isInvariant(Operation &op, ReplicateOp replicate) {
  WalkResult walked = op.walk([&](Operation *nested) {
    return WalkResult(
        failure(isOnAlias(nested, replicate) || hasEffectsPerReplica(nested, replicate)));
  });
  return !walked.wasInterrupted() && llvm::none_of(findInputs(&op), [&](Value input) {
    return input.getParentBlock() == &blockOf(replicate);
  });
}

struct ReplicateInvariantOpHoisting
    : impl::ReplicateInvariantOpHoistingBase<ReplicateInvariantOpHoisting> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk([](ReplicateOp replicate) {
      replicate.walk([&](ShapeOp shape) { takeShapeFromFirstReplica(shape, replicate); });
      for (Operation &op : llvm::make_early_inc_range(blockOf(replicate).without_terminator()))
        if (isInvariant(op, replicate))
          op.moveBefore(replicate);
    });
  }
};

} // namespace

} // namespace skerry::xla
