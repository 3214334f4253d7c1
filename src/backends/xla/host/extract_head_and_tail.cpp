// Moves the host ops that can run before or after their cluster out of it, so that they need no
// transfers from within it.
#include "backends/xla/clustering/op_group.h"
#include "backends/xla/devices/placement.h"
#include "backends/xla/host/host_ops.h"
#include "backends/xla/passes.h"
#include "dialects/diagnostics.h"
#include "dialects/tf/families.h"
#include "dialects/tf_device/regions.h"

namespace skerry::xla {

#define GEN_PASS_DEF_EXTRACTHEADTAILOUTSIDECOMPILATION
#include "backends/xla/passes.h.inc"

namespace {

using namespace tf_device;

/// The embedding engine has its own queues, so that no other op is ordered against its ops.
bool isEmbeddingOp(Operation *op) {
  return llvm::is_contained({tf::Family::Embedding, tf::Family::EmbeddingInput}, tf::familyOf(op));
}

/// The marked ops among `ops` that can move past all that stay and come before them in this order.
/// `isTied` tells whether a value passes between those and an op.
template <typename Ops>
SmallVector<Operation *> findMovable(const Ops &ops, const SideEffects &effects,
                                     bool (OpGroup::*isTied)(Operation *) const) {
  OpGroup staying(effects), ordered(effects);
  SmallVector<Operation *> movable;
  for (Operation &op : ops) {
    if (isMarkedForHost(&op) && !(staying.*isTied)(&op) &&
        (isEmbeddingOp(&op) || !ordered.conflictsWith(&op))) {
      movable.push_back(&op);
      continue;
    }
    staying.insert(&op);
    if (!isEmbeddingOp(&op))
      ordered.insert(&op);
  }
  return movable;
}

void launchOnHost(OpBuilder builder, ArrayRef<Operation *> ops, StringRef host) {
  wrapInLaunch(builder, ops, host)->walk([](Operation *op) {
    op->removeAttr(kOutsideCompilation);
    if (findLogicalCore(deviceOf(op)))
      op->removeAttr("device");
  });
}

/// Lets the users of the results that `cluster` does not compute itself use their sources.
Operation *dropPassedResults(Operation *cluster) {
  llvm::BitVector passed(cluster->getNumResults());
  for (auto [result, source] : resultsWithSources(cluster))
    if (source.getParentBlock() != &blockOf(cluster)) {
      result.replaceAllUsesWith(source);
      passed.set(result.getResultNumber());
    }
  return tf_device::eraseResults(cluster, passed);
}

/// `tail` is from the last op to the first.
void moveTail(Operation *cluster, ArrayRef<Operation *> tail, StringRef host) {
  for (Operation *op : tail)
    op->moveAfter(cluster);
  cluster = dropPassedResults(cluster);

  llvm::SetVector<Value> needed = findInputs(tail);
  needed.remove_if([&](Value value) { return value.getParentBlock() != &blockOf(cluster); });
  needed.set_subtract(blockOf(cluster).back().getOperands());
  cluster = tf_device::appendResults(cluster, needed.getArrayRef());
  for (auto [result, source] : resultsWithSources(cluster))
    source.replaceUsesWithIf(result,
                             [&](OpOperand &use) { return !cluster->isAncestor(use.getOwner()); });
  launchOnHost(OpBuilder(tail.front()), llvm::to_vector(llvm::reverse(tail)), host);
}

Error extract(ClusterOp cluster, const SideEffects &effects) {
  Block &block = blockOf(cluster);

  std::string host = SKERRY_TRY(findHost(cluster));
  SmallVector<Operation *> head = findMovable(block.without_terminator(), effects, &OpGroup::feeds);
  if (!head.empty())
    launchOnHost(OpBuilder(cluster), head, host);
  SmallVector<Operation *> tail =
      findMovable(llvm::reverse(block.without_terminator()), effects, &OpGroup::uses);
  if (!tail.empty())
    moveTail(cluster, tail, host);
  else if (!head.empty())
    dropPassedResults(cluster);
  return Error::success();
}

struct ExtractHeadTailOutsideCompilation
    : impl::ExtractHeadTailOutsideCompilationBase<ExtractHeadTailOutsideCompilation> {
  using Base::Base;

  void runOnOperation() override {

    SmallVector<ClusterOp> clusters;
    getOperation().walk([&](ClusterOp cluster) {
      if (llvm::any_of(llvm::make_pointer_range(blockOf(cluster)), isMarkedForHost))
        clusters.push_back(cluster);
    });
    if (clusters.empty())
      return markAllAnalysesPreserved();

    SideEffects effects(getOperation());
    for (ClusterOp cluster : clusters)
      if (Error error = extract(cluster, effects)) {
        (void)report(cluster, std::move(error));
        signalPassFailure();
      }
  }
};

} // namespace

} // namespace skerry::xla
