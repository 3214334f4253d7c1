// One elementwise op on a whole tensor takes the place of one on each of its parts.
#include "compat/canonical/forms.h"

namespace skerry::compat {

using namespace tf;

/// Whether `ops` all apply the same function to each element of one operand.
static bool areOneFunction(ArrayRef<Operation *> ops) {
  Operation *first = ops.front();
  return ops.size() > 1 && first && isElementwise(first) && first->getNumOperands() == 1 &&
         getElementTypeOrSelf(first->getOperand(0)) == getElementTypeOrSelf(first->getResult(0)) &&
         llvm::all_of(ops, [&](Operation *op) {
           return op && op->getName() == first->getName() &&
                  op->getPropertiesAsAttribute() == first->getPropertiesAsAttribute() &&
                  op->getOperand(0).getType() == op->getResult(0).getType();
         });
}

static Term concatLike(ConcatV2Op op, SmallVector<Value> parts, Emitter &e) {
  parts.push_back(op.getAxis());
  return e.make<ConcatV2Op>(parts);
}

static Outcome hoistUnary(ConcatV2Op op, Emitter &e) {
  SmallVector<Operation *> ops(llvm::map_range(op.getValues(), findSoleProducer<TableOp>));
  if (!areOneFunction(ops))
    return {};
  return e.remake(
      ops.front(),
      concatLike(op, llvm::map_to_vector(ops, [](Operation *each) { return each->getOperand(0); }),
                 e));
}

/// The operand on `side` that makes `op` give its other one.
static std::optional<double> findNeutral(Operation *op, unsigned side) {
  if (isa<AddV2Op>(op) || (isa<SubOp>(op) && side == 1))
    return 0;
  if (isa<MulOp>(op) || (isa<DivOp, RealDivOp>(op) && side == 1))
    return 1;
  return std::nullopt;
}

/// If each column is combined with a scalar, on `side` of an op like `model`, combines the joined
/// columns with one row of those scalars instead.
static Outcome hoistScalars(ConcatV2Op op, Operation *model, unsigned side, Emitter &e) {
  std::optional<double> neutral = findNeutral(model, side);
  SmallVector<Value> columns, scalars;
  size_t plainCount = 0;
  for (Value part : op.getValues()) {
    auto each = findSoleProducer<TableOp>(part);
    bool isAlike = each && each->getName() == model->getName() && hasRank(each.getOperand(side), 0);
    if (!isAlike && !neutral)
      return {};
    plainCount += !isAlike;
    columns.push_back(isAlike ? each.getOperand(1 - side) : part);
    scalars.push_back(isAlike ? each.getOperand(side)
                              : e.number(neutral.value_or(0), dtypeOf(part)));
  }
  if (columns.size() < 2 || 2 * plainCount >= columns.size())
    return {};
  SmallVector<Value> operands;
  for (unsigned position : {0, 1})
    operands.push_back(position == side ? e.make<PackOp>(scalars) : concatLike(op, columns, e));
  return e.remake(model, operands);
}

static Outcome hoistBinary(ConcatV2Op op, Emitter &e) {
  std::optional<int64_t> axis = findInt(op.getAxis());
  auto isColumn = [&](Value part) {
    return axis && isRanked(part) && rankOf(part) > 0 &&
           fromFront(*axis, rankOf(part)) == rankOf(part) - 1 && shapeOf(part).back() == 1;
  };
  if (!llvm::all_of(op.getValues(), isColumn))
    return {};
  for (Value part : op.getValues())
    if (Operation *model = part.getDefiningOp();
        isa_and_present<AddV2Op, SubOp, MulOp, DivOp, RealDivOp, MaximumOp, MinimumOp>(model))
      return hoistScalars(op, model, hasRank(model->getOperand(1), 0), e);
  return {};
}

static LogicalResult hoistOutOfUnpack(Operation *unpack, PatternRewriter &rewriter) {
  SmallVector<Operation *> users(llvm::map_range(unpack->getResults(), [](Value result) {
    return result.hasOneUse() && result.user_begin()->getBlock() == result.getParentBlock()
               ? *result.user_begin()
               : nullptr;
  }));
  if (users.empty() || !areOneFunction(users))
    return failure();
  Value input = unpack->getOperand(0);
  Operation *whole = rewriter.clone(*users.front());
  whole->setOperands(input);
  whole->getResult(0).setType(input.getType());
  copyPlacement(unpack, whole);
  rewriter.modifyOpInPlace(unpack, [&] { unpack->setOperands(whole->getResults()); });
  for (Operation *user : users)
    rewriter.replaceOp(user, user->getOperand(0));
  return success();
}

void addJoiningForms(RuleSet &rules) {
  rules.add(hoistUnary);
  rules.add(hoistBinary);
}

void addJoiningPatterns(RewritePatternSet &patterns) {
  addPattern(patterns, hoistOutOfUnpack, &UnpackOp::spec());
}

} // namespace skerry::compat
