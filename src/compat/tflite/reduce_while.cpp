// Removes the loop-carried values of a `tfl.while` that no result, condition or side effect needs.
#include "compat/tflite/passes.h"
#include "dialects/tf/control_flow.h"
#include "dialects/tfl/ops.h"

#include "llvm/ADT/SetVector.h"
#include "mlir/IR/PatternMatch.h"

namespace skerry::compat {

#define GEN_PASS_DEF_REDUCEWHILE
#include "compat/tflite/passes.h.inc"

namespace {

/// The values that the used results of `loop`, its condition or the effects in its body depend on.
SetVector<Value> findNeeded(Operation *loop) {
  Region &body = tf::bodyOf(loop);
  SetVector<Value> needed;
  auto needOperands = [&](Operation *op) {
    op->walk([&](Operation *inner) { needed.insert_range(inner->getOperands()); });
  };
  for (auto [result, tested, carried] :
       llvm::zip(loop->getResults(), tf::conditionOf(loop).getArguments(), body.getArguments()))
    if (!result.use_empty() || !tested.use_empty())
      needed.insert(carried);
  for (Operation &op : body.front().without_terminator())
    if (!wouldOpBeTriviallyDead(&op))
      needOperands(&op);
  for (size_t next = 0; next < needed.size(); ++next) {
    Value value = needed[next];
    if (value.getParentRegion() != &body)
      continue;
    if (auto argument = dyn_cast<BlockArgument>(value))
      needed.insert(tf::yieldOf(body)->getOperand(argument.getArgNumber()));
    else
      needOperands(value.getDefiningOp());
  }
  return needed;
}

void reduce(tfl::WhileOp loop) {
  Block &body = tf::bodyOf(loop).front(), &condition = tf::conditionOf(loop).front();
  if (!llvm::all_equal({loop->getNumOperands(), loop->getNumResults(), body.getNumArguments(),
                        condition.getNumArguments(), body.getTerminator()->getNumOperands()}))
    return;
  SetVector<Value> needed = findNeeded(loop);
  llvm::BitVector unused;
  for (Value argument : body.getArguments())
    unused.push_back(!needed.contains(argument));
  if (unused.none())
    return;

  body.getTerminator()->eraseOperands(unused);
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body)))
    if (isOpTriviallyDead(&op))
      op.erase();
  body.eraseArguments(unused);
  condition.eraseArguments(unused);
  loop->eraseOperands(unused);
  IRRewriter(loop.getOperation()).eraseOpResults(loop, unused);
}

struct ReduceWhile : impl::ReduceWhileBase<ReduceWhile> {
  using Base::Base;

  void runOnOperation() override { getOperation().walk(reduce); }
};

} // namespace

} // namespace skerry::compat
