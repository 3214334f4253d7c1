#include "dialects/tf/control_flow.h"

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

LogicalResult verifyControlFlow(Operation *op) {
  auto match = [](TypeRange left, TypeRange right) {
    return llvm::equal(left, right,
                       [](Type one, Type other) { return toDType(one) == toDType(other); });
  };
  TypeRange arguments = isLoop(op) ? TypeRange(op->getResultTypes()) : TypeRange();
  if (op->getNumRegions() == 0 || (isLoop(op) && !match(op->getOperandTypes(), arguments)))
    return op->emitOpError("needs regions, and a loop needs one operand for each result");
  for (Region &region : op->getRegions()) {
    if (!region.hasOneBlock() || region.front().empty() || !isa<YieldOp>(region.front().back()))
      return op->emitOpError("needs regions of one block that ends in tf.Yield");
    Operation *yield = &region.front().back();
    bool yieldsRight =
        isLoop(op) && &region == &conditionOf(op)
            ? yield->getNumOperands() > 0 && dtypeOf(yield->getOperand(0)) == DType::Bool
            : match(yield->getOperandTypes(), op->getResultTypes());
    if (!yieldsRight || !match(region.getArgumentTypes(), arguments))
      return op->emitOpError("has a region whose arguments or results do not fit it");
  }
  return success();
}

} // namespace skerry::tf
