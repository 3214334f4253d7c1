// Decides which ops of a cluster run on the host.
#include "backends/xla/clustering/op_group.h"
#include "backends/xla/host/host_ops.h"
#include "backends/xla/passes.h"
#include "dialects/tf/control_flow.h"
#include "dialects/tf/families.h"
#include "dialects/tf_device/regions.h"
#include "dialects/tf_type/compatibility.h"

namespace skerry::xla {

#define GEN_PASS_DEF_MARKOPSFOROUTSIDECOMPILATION
#define GEN_PASS_DEF_HOSTCOMPUTATIONEXPANSION
#include "backends/xla/passes.h.inc"

namespace {

using namespace tf;
using namespace tf_device;

constexpr llvm::StringLiteral kXlaOps[] = {
#include "backends/xla/host/xla_ops.def"
};

bool hasXlaKernel(Operation *op) {
  StringRef name = op->getName().stripDialect();
  // Calls are inlined, and handles are lifted out of the cluster, before XLA sees them.
  return !isTfOp(op) || isControlFlow(op) || isa<YieldOp, LegacyCallOp, VarHandleOp>(op) ||
         isXlaOp(op) || llvm::binary_search(kXlaOps, name);
}

bool holdsStrings(Type type) {
  return toDType(type) == DType::String || llvm::any_of(getSubtypes(type), holdsStrings);
}

bool isCompilable(Operation *op) {
  // XLA drops assertions, and their messages with them.
  if (isa<AssertOp>(op) || op->hasTrait<OpTrait::IsTerminator>())
    return true;
  return hasXlaKernel(op) && llvm::none_of(op->getOperandTypes(), holdsStrings) &&
         llvm::none_of(op->getResultTypes(), holdsStrings);
}

/// Visits the ops of `cluster` that are not within a marked one, and not marked themselves.
void forEachDeviceOp(ClusterOp cluster, function_ref<void(Operation *)> visit) {
  blockOf(cluster).walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isMarkedForHost(op))
      visit(op);
    return isMarkedForHost(op) ? WalkResult::skip() : WalkResult::advance();
  });
}

/// A variant cannot be transferred, so all ops on one go where any of them does.
void spreadAlongVariants(ClusterOp cluster) {
  SmallVector<Operation *> pending;
  blockOf(cluster).walk([&](Operation *op) {
    if (isMarkedForHost(op))
      pending.push_back(op);
  });
  auto mark = [&](Operation *op) {
    if (op && cluster->isProperAncestor(op) && !runsOnHost(op) &&
        !op->hasTrait<OpTrait::IsTerminator>()) {
      markForHost(op, "auto");
      pending.push_back(op);
    }
  };
  auto isVariant = [](Value value) { return toDType(value.getType()) == DType::Variant; };
  while (!pending.empty()) {
    Operation *op = pending.pop_back_val();
    for (Value input : findInputs(op))
      if (isVariant(input))
        mark(input.getDefiningOp());
    for (Value result : op->getResults())
      if (isVariant(result))
        llvm::for_each(result.getUsers(), mark);
  }
}

struct MarkOpsForOutsideCompilation
    : impl::MarkOpsForOutsideCompilationBase<MarkOpsForOutsideCompilation> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk([&](ClusterOp cluster) {
      bool mayMove = isSet(cluster, "allow_soft_placement");
      unsigned marked = 0;
      forEachDeviceOp(cluster, [&](Operation *op) {
        if (mayMove && !isCompilable(op)) {
          markForHost(op, "auto" + Twine(marked++));
        } else if (!mayMove && !hasXlaKernel(op)) {
          op->emitOpError("cannot be compiled by XLA\nAllow soft placement, or put the op in "
                          "tf.tpu.outside_compilation, so that it runs on the host.");
          signalPassFailure();
        }
      });
      spreadAlongVariants(cluster);
    });
  }
};

struct HostComputationExpansion : impl::HostComputationExpansionBase<HostComputationExpansion> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk([](ClusterOp cluster) {
      // The copies and casts of the cluster's inputs.
      llvm::SetVector<Operation *> leading;
      for (Operation &op : blockOf(cluster))
        if (isa<IdentityOp, CastOp>(op) && !isMarkedForHost(&op) &&
            (op.getOperand(0).getParentBlock() != op.getBlock() ||
             leading.contains(op.getOperand(0).getDefiningOp())))
          leading.insert(&op);
      for (Operation *op : llvm::reverse(leading))
        if (llvm::any_of(op->getUsers(), runsOnHost))
          markForHost(op, "");
    });
  }
};

} // namespace

} // namespace skerry::xla
