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

/// An identity of a TF1 reference reads it, and so is no copy.
static Value skipIdentities(Value value) {
  while (auto identity = value.getDefiningOp<IdentityOp>()) {
    if (isRefType(identity.getInput().getType()))
      break;
    value = identity.getInput();
  }
  return value;
}

Value findUnchangedValue(OpResult result) {
  Operation *op = result.getOwner();
  unsigned position = result.getResultNumber();
  Region &last = op->getRegions().back();
  Value yielded = yieldOf(last)->getOperand(position);
  if (isLoop(op)) {
    Value initial = op->getOperand(position), next = skipIdentities(yielded);
    bool isUnchanged = next == last.getArgument(position) || next == skipIdentities(initial);
    return isUnchanged ? initial : nullptr;
  }
  auto yieldsIt = [&](Region &branch) { return yieldOf(branch)->getOperand(position) == yielded; };
  bool isFromOutside = yielded.getParentRegion() != &last;
  return isFromOutside && llvm::all_of(op->getRegions(), yieldsIt) ? yielded : nullptr;
}

bool carriesValues(Operation *op) {
  const OpSpec *spec = op->getNumRegions() == 2 ? OpSpec::of(op->getName()) : nullptr;
  if (!spec || !spec->has(OpSpec::Loop) || !bodyOf(op).hasOneBlock() ||
      !conditionOf(op).hasOneBlock())
    return false;
  return llvm::all_equal({op->getNumOperands(), op->getNumResults(),
                          conditionOf(op).getNumArguments(), bodyOf(op).getNumArguments(),
                          yieldOf(bodyOf(op))->getNumOperands()});
}

/// Erases the operands of `op` at `positions`, which count from the operand `first`.
static void eraseOperands(Operation *op, unsigned first, const llvm::BitVector &positions,
                          RewriterBase &rewriter) {
  llvm::BitVector shifted(op->getNumOperands());
  for (unsigned position : positions.set_bits())
    shifted.set(first + position);
  rewriter.modifyOpInPlace(op, [&] { op->eraseOperands(shifted); });
}

void eraseResults(Operation *op, const llvm::BitVector &unused, RewriterBase &rewriter) {
  if (isBranching(op)) {
    for (Region &branch : op->getRegions())
      eraseOperands(yieldOf(branch), 0, unused, rewriter);
  } else {
    // A condition may yield its arguments after its predicate.
    if (Operation *test = yieldOf(conditionOf(op)); test->getNumOperands() > 1)
      eraseOperands(test, 1, unused, rewriter);
    eraseOperands(yieldOf(bodyOf(op)), 0, unused, rewriter);
    eraseOperands(op, 0, unused, rewriter);
    for (Region &region : op->getRegions())
      region.front().eraseArguments(unused);
  }
  rewriter.eraseOpResults(op, unused);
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
