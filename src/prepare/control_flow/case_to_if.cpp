// Lowers a `CaseRegion` to a binary search of nested `IfRegion`s, for runtimes that have no case
// op.
#include "dialects/tf/control_flow.h"
#include "prepare/passes.h"
#include "rewrite/emitter.h"

#include <numeric>

namespace skerry::prepare {

#define GEN_PASS_DEF_CASETOIF
#include "prepare/passes.h.inc"

namespace {

using namespace tf;

/// Whether the index of `op` is at least `first` and below `end`.
Value isChosen(unsigned first, unsigned end, CaseRegionOp op, OpBuilder &builder) {
  Emitter e(op);
  Term index = e.term(op.getBranchIndex());
  Term isInside = first + 1 == end
                      ? apply<EqualOp>(index, e.integer(first))
                      : apply<LogicalAndOp>(apply<GreaterEqualOp>(index, e.integer(first)),
                                            apply<LessOp>(index, e.integer(end)));
  builder.getBlock()->getOperations().splice(builder.getInsertionPoint(),
                                             e.getDraft().getOperations());
  return isInside;
}

/// An If that chooses among the branches from `first` up to `end`, by halving them. An index that
/// is out of range is in no first half, and so leads to the last branch, as in TensorFlow.
Operation *chooseAmong(unsigned first, unsigned end, CaseRegionOp op, OpBuilder builder) {
  unsigned bounds[] = {first, std::midpoint(first, end), end};
  Operation *choice =
      createControlFlow(builder, op.getLoc(), IfRegionOp::spec(), op->getResultTypes(),
                        isChosen(first, bounds[1], op, builder));
  for (auto [half, region] : llvm::enumerate(choice->getRegions())) {
    if (bounds[half] + 1 == bounds[half + 1]) {
      region.takeBody(op->getRegion(bounds[half]));
      continue;
    }
    OpBuilder inner = OpBuilder::atBlockEnd(&region.front());
    create<YieldOp>(inner, op.getLoc(), {},
                    chooseAmong(bounds[half], bounds[half + 1], op, inner)->getResults());
  }
  return choice;
}

void convert(CaseRegionOp op) {
  if (op->getNumRegions() == 1)
    return inlineBranch(op, op->getRegion(0));
  op->replaceAllUsesWith(chooseAmong(0, op->getNumRegions(), op, OpBuilder(op)));
  op.erase();
}

struct CaseToIf : impl::CaseToIfBase<CaseToIf> {
  using Base::Base;

  void runOnOperation() override { getOperation().walk(convert); }
};

} // namespace
} // namespace skerry::prepare
