#include "dialects/tf/control_flow.h"

#include "dialects/table/hooks.h"
#include "dialects/tf_type/compatibility.h"

namespace skerry::tf {

unsigned selectBranch(Operation *branching, int64_t selector) {
  if (isa<IfRegionOp>(branching))
    return selector ? 0 : 1;
  int64_t last = branching->getNumRegions() - 1; // also the default
  return selector < 0 ? last : std::min(selector, last);
}

Operation *createControlFlow(OpBuilder &builder, Location location, const OpSpec &spec,
                             TypeRange results, ValueRange operands, unsigned regions) {
  OperationState state(location, spec.nameIn(builder.getContext()), operands, results,
                       builder.getNamedAttr("is_stateless", builder.getBoolAttr(false)));
  for (unsigned index = 0; index < regions; ++index) {
    Block &block = state.addRegion()->emplaceBlock();
    if (&spec == &WhileRegionOp::spec())
      block.addArguments(results, SmallVector<Location>(results.size(), location));
  }
  return builder.create(state);
}

void inlineBranch(Operation *branching, Region &branch) {
  Operation *yield = yieldOf(branch);
  branching->replaceAllUsesWith(yield->getOperands());
  yield->erase();
  branching->getBlock()->getOperations().splice(branching->getIterator(),
                                                branch.front().getOperations());
  branching->erase();
}

/// An op like `op`, which takes over its regions.
static Operation *rebuild(Operation *op, TypeRange results, ValueRange operands) {
  OperationState state(op->getLoc(), op->getName(), operands, results,
                       op->getAttrDictionary().getValue());
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  return OpBuilder(op).create(state);
}

Operation *appendResults(Operation *op, TypeRange types, ValueRange initial) {
  SmallVector<Type> results(op->getResultTypes());
  SmallVector<Value> operands(op->getOperands());
  llvm::append_range(results, types);
  llvm::append_range(operands, initial);
  Operation *wider = rebuild(op, results, operands);
  if (isLoop(op))
    for (Region &region : wider->getRegions())
      region.addArguments(types, SmallVector<Location>(types.size(), op->getLoc()));
  op->replaceAllUsesWith(wider->getResults().drop_back(types.size()));
  op->erase();
  return wider;
}

void eraseResults(Operation *op, const llvm::BitVector &unused) {
  for (Region &region : resultRegionsOf(op))
    yieldOf(region)->eraseOperands(unused);
  if (isLoop(op)) {
    op->eraseOperands(unused);
    for (Region &region : op->getRegions())
      region.front().eraseArguments(unused);
  }
  SmallVector<Value> kept(llvm::make_filter_range(
      op->getResults(), [&](OpResult result) { return !unused[result.getResultNumber()]; }));
  Operation *narrower = rebuild(op, ValueRange(kept).getTypes(), op->getOperands());
  for (auto [before, after] : llvm::zip(kept, narrower->getResults()))
    before.replaceAllUsesWith(after);
  op->erase();
}

Error checkCarriedTypes(TableOp loop, TypeRange conditionInputs, TypeRange bodyInputs,
                        TypeRange bodyResults) {
  TypeRange operands = loop->getOperandTypes(), results = loop->getResultTypes();
  // With an invariant, a value may start and end with different shapes.
  bool fits = (loop->hasAttr("shape_invariant") ? operands.size() == results.size()
                                                : areCastCompatible(operands, results)) &&
              areCastCompatible(conditionInputs, bodyInputs) &&
              areCastCompatible(results, bodyResults);
  for (TypeRange inputs : {conditionInputs, bodyInputs})
    for (TypeRange values : {operands, bodyResults, results})
      fits &= areCastCompatible(values, inputs);
  return require(fits,
                 "carries values whose types do not fit its condition, its body or its results");
}

Error checkControlFlow(TableOp op) {
  SKERRY_TRY(require(op->getNumRegions() > 0, "needs a region"));
  for (Region &region : op->getRegions()) {
    // MLIR reports a block that lacks its terminator, at the block's last op.
    if (region.hasOneBlock() && !region.front().empty() && !region.front().mightHaveTerminator())
      return Error::success();
    if (!region.hasOneBlock() || region.front().empty() || !isa<YieldOp>(region.front().back()))
      return fail("needs regions of one block that ends in tf.Yield");
    if (!isLoop(op) &&
        (region.getNumArguments() != 0 ||
         !areCastCompatible(yieldOf(region)->getOperandTypes(), op->getResultTypes())))
      return fail("has a branch that takes arguments or does not fit its results");
  }
  if (!isLoop(op))
    return Error::success();
  OperandRange tested = yieldOf(conditionOf(op))->getOperands();
  if (tested.empty() || dtypeOf(tested.front()) != DType::Bool ||
      !findShape(tested.front()).value_or(Shape()).empty())
    return fail("needs a condition that yields a scalar bool");
  if (tested.size() > 1 && !llvm::equal(tested.drop_front(), conditionOf(op).getArguments()))
    return fail("has a condition that yields values other than its own arguments");
  return checkCarriedTypes(op, conditionOf(op).getArgumentTypes(), bodyOf(op).getArgumentTypes(),
                           yieldOf(bodyOf(op))->getOperandTypes());
}

} // namespace skerry::tf
