// Canonicalization patterns for the ops on variables, lists and lookup tables.
#include "compat/canonical/forms.h"
#include "dialects/tf/families.h"

namespace skerry::compat {

using namespace tf;

/// The handle before the cast says more about the value. A writer may need the cast to stay.
static Outcome readThroughCast(ReadVariableOp op, Emitter &e) {
  auto cast = op.getResource().getDefiningOp<CastOp>();
  if (!cast || dtypeOf(cast.getX()) != DType::Resource ||
      !llvm::all_of(cast->getUsers(), llvm::IsaPred<ReadVariableOp>))
    return {};
  return e.copyAsDeclared(op, cast.getX());
}

static Outcome unusedQuestion(VarIsInitializedOp op, Emitter &) {
  return op->use_empty() ? Outcome::erase() : Outcome();
}

static Outcome itemOfTensor(TensorListGetItemOp op, Emitter &e) {
  auto list = findProducer<TensorListFromTensorOp>(op.getInputHandle());
  if (!list || dtypeOf(list.getTensor()) != dtypeOf(op.getItem()))
    return {};
  return e.become<GatherV2Op>({list.getTensor(), op.getIndex(), e.integer(0)});
}

static const OpSpec *findSuccessor(Operation *op) {
  return findResourceForm(op, Family::TableReference);
}

static void replaceBySuccessor(Operation *op, TypeRange types, PatternRewriter &rewriter) {
  rewriter.setInsertionPoint(op);
  OperationState state(op->getLoc(), findSuccessor(op)->nameIn(op->getContext()), op->getOperands(),
                       types, op->getAttrDictionary().getValue());
  rewriter.replaceOp(op, rewriter.create(state));
}

static LogicalResult tableAsResource(Operation *table, PatternRewriter &rewriter) {
  auto takesHandle = [](OpOperand &use) {
    return use.getOperandNumber() == 0 && findSuccessor(use.getOwner());
  };
  if (table->use_empty() || !llvm::all_of(table->getUses(), takesHandle))
    return failure();
  for (Operation *user : llvm::to_vector(table->getUsers()))
    replaceBySuccessor(user, user->getResultTypes(), rewriter);
  replaceBySuccessor(table,
                     RankedTensorType::get({}, toElementType(table->getContext(), DType::Resource)),
                     rewriter);
  return success();
}

void addStateForms(RuleSet &rules) {
  rules.add(readThroughCast);
  rules.add(unusedQuestion);
  rules.add(itemOfTensor);
}

void addStatePatterns(RewritePatternSet &patterns) {
  addPattern(patterns, tableAsResource, &HashTableOp::spec());
}

} // namespace skerry::compat
