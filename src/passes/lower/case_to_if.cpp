#include "dialects/tf/control_flow.h"
#include "passes/lower/passes.h"

namespace skerry::lower {

#define GEN_PASS_DEF_CASETOIF
#include "passes/lower/passes.h.inc"

namespace {

using namespace tf;

/// An If that runs `branch` of `op` if that is chosen. Its other region is still empty.
Operation *takeIfChosen(unsigned branch, CaseRegionOp op, OpBuilder &builder) {
  Location location = op.getLoc();
  Value number = createConstant(builder, location,
                                toAttribute(op.getContext(), Tensor::scalar<int32_t>(branch)));
  Value isTaken = create<EqualOp>(builder, location, UnrankedTensorType::get(builder.getI1Type()),
                                  {op.getBranchIndex(), number})
                      .getResult();
  Operation *choice =
      createControlFlow(builder, location, IfRegionOp::spec(), op->getResultTypes(), isTaken);
  choice->getRegion(0).takeBody(op->getRegion(branch));
  return choice;
}

/// The last branch is also the one for an index that is out of range.
void convert(CaseRegionOp op) {
  OpBuilder builder(op);
  Region *otherwise = nullptr;
  for (unsigned branch = 0; branch + 1 < op->getNumRegions(); ++branch) {
    Operation *choice = takeIfChosen(branch, op, builder);
    if (otherwise)
      create<YieldOp>(builder, op.getLoc(), {}, choice->getResults());
    else
      op->replaceAllUsesWith(choice);
    otherwise = &choice->getRegion(1);
    builder.setInsertionPointToEnd(&otherwise->front());
  }
  if (!otherwise)
    return inlineBranch(op, op->getRegion(0));
  otherwise->takeBody(op->getRegions().back());
  op.erase();
}

struct CaseToIf : impl::CaseToIfBase<CaseToIf> {
  using Base::Base;

  void runOnOperation() override { getOperation().walk(convert); }
};

} // namespace
} // namespace skerry::lower
