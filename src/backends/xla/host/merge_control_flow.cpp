// Merges the conditionals of a cluster that have the same predicate. Each branch that holds ops for
// the host costs a transfer of its predicate; merged ones share it.
#include "backends/xla/clustering/op_group.h"
#include "backends/xla/passes.h"
#include "dialects/tf/control_flow.h"
#include "dialects/tf_device/attributes.h"
#include "dialects/tf_device/regions.h"

namespace skerry::xla {

#define GEN_PASS_DEF_MERGECONTROLFLOW
#include "backends/xla/passes.h.inc"

namespace {

using namespace tf;
using namespace tf_device;

/// Replaces `run`, whose ops have one predicate, by one `IfRegion` in the place of the last.
void merge(ArrayRef<Operation *> run) {
  llvm::SmallPtrSet<Operation *, 4> members(llvm::from_range, run);
  Block *block = run.front()->getBlock();
  auto isInRun = [&](Operation *user) {
    return members.contains(block->findAncestorOpInBlock(*user));
  };

  // A later branch takes its values from the same branch of an earlier op.
  SmallVector<Value> escaping;
  for (Operation *op : run)
    for (OpResult result : op->getResults()) {
      for (OpOperand &use : llvm::make_early_inc_range(result.getUses())) {
        if (!isInRun(use.getOwner()))
          continue;
        Operation *user = block->findAncestorOpInBlock(*use.getOwner());
        unsigned branch = user->getRegion(0).isAncestor(use.getOwner()->getParentRegion()) ? 0 : 1;
        use.set(yieldOf(op->getRegion(branch))->getOperand(result.getResultNumber()));
      }
      if (!result.use_empty())
        escaping.push_back(result);
    }

  OpBuilder builder(run.back());
  Operation *merged =
      createControlFlow(builder, run.front()->getLoc(), IfRegionOp::spec(),
                        ValueRange(escaping).getTypes(), run.front()->getOperands());
  merged->setAttrs(run.front()->getAttrDictionary());
  merged->setAttr("is_stateless", builder.getBoolAttr(llvm::all_of(run, isStateless)));
  for (auto [branch, region] : llvm::enumerate(merged->getRegions())) {
    SmallVector<Value> yielded;
    for (Value value : escaping)
      yielded.push_back(yieldOf(value.getDefiningOp()->getRegion(branch))
                            ->getOperand(cast<OpResult>(value).getResultNumber()));
    for (Operation *op : run) {
      yieldOf(op->getRegion(branch))->erase();
      region.front().getOperations().splice(region.front().end(),
                                            op->getRegion(branch).front().getOperations());
    }
    builder.setInsertionPointToEnd(&region.front());
    create<YieldOp>(builder, merged->getLoc(), {}, yielded);
  }
  IRRewriter(builder).replaceAllUsesWith(escaping, merged->getResults());
  for (Operation *op : run)
    op->erase();
}

struct MergeControlFlow : impl::MergeControlFlowBase<MergeControlFlow> {
  using Base::Base;

  void runOnOperation() override {
    if (!getOperation().walk([](IfRegionOp) { return WalkResult::interrupt(); }).wasInterrupted())
      return markAllAnalysesPreserved();

    SideEffects effects(getOperation());
    getOperation().walk([&](ClusterOp cluster) {
      // From the outside in, since merging brings inner ops into one block.
      cluster->walk<WalkOrder::PreOrder>([&](Block *block) {
        llvm::MapVector<Value, SmallVector<Operation *>> byPredicate;
        for (IfRegionOp op : block->getOps<IfRegionOp>())
          if (!op->hasAttr(kOutsideCompilation))
            byPredicate[op.getCond()].push_back(op);
        for (auto &[predicate, ops] : byPredicate)
          for (ArrayRef<Operation *> run : gatherRuns(ops, effects))
            if (run.size() > 1)
              merge(run);
      });
    });
  }
};

} // namespace

} // namespace skerry::xla
