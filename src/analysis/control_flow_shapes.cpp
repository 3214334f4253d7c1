// The part of `ShapeAnalysis` that follows blocks, branches and loops.
#include "analysis/list_shapes.h"
#include "analysis/shape_analysis.h"
#include "dialects/tf/control_flow.h"
#include "kernels/cast.h"

namespace skerry {

/// What holds for a value that is one of the two.
static Facts join(const Facts &left, const Facts &right) {
  Facts joined{joinShapes(left.shape, right.shape)};
  if (left.list && right.list)
    joined.list = std::make_shared<ListFacts>(ListFacts::join(*left.list, *right.list));
  return joined;
}

/// How much `facts` say. Joining never raises this, so a loop's analysis ends when it stops
/// falling.
static int64_t weigh(const Facts &facts) {
  auto ofShape = [](const std::optional<Dims> &shape) -> int64_t {
    return shape ? 1 + llvm::count_if(*shape, std::mem_fn(&Dim::isKnown)) : 0;
  };
  int64_t weight = ofShape(facts.shape);
  if (facts.list)
    weight += 1 + facts.list->length.isKnown() + ofShape(facts.list->element) +
              facts.list->isBlank * (kMaxRank + 2);
  return weight;
}

std::optional<unsigned> ShapeAnalysis::findTakenBranch(Operation *branching) {
  const std::optional<Tensor> &selector = (*this)[branching->getOperand(0)].constant;
  if (!selector || selector->count() != 1)
    return std::nullopt;
  return tf::selectBranch(branching, kernels::toInts(*selector).front());
}

LogicalResult ShapeAnalysis::recordAll(Operation *op, ValueRange values, ArrayRef<Facts> facts) {
  for (auto [value, known] : llvm::zip(values, facts))
    if (failed(check(op, recordResult(op, value, known))))
      return failure();
  return success();
}

LogicalResult ShapeAnalysis::visitBranches(Operation *op) {
  std::optional<unsigned> taken = findTakenBranch(op);
  SmallVector<Facts, 4> results;
  for (Region &branch : taken ? op->getRegions().slice(*taken, 1) : op->getRegions()) {
    if (failed(visit(branch.front())))
      return failure();
    for (auto [index, value] : llvm::enumerate(tf::yieldOf(branch)->getOperands())) {
      if (index == results.size())
        results.push_back((*this)[value]);
      else
        results[index] = join(results[index], (*this)[value]);
    }
  }
  return recordAll(op, op->getResults(), results);
}

/// Assumes that the carried values keep the shapes that they start with, and gives up on those that
/// the body changes, until the rest holds.
LogicalResult ShapeAnalysis::visitLoop(Operation *loop) {
  SmallVector<Facts, 4> carried;
  for (Value initial : loop->getOperands())
    carried.push_back({.shape = (*this)[initial].shape, .list = (*this)[initial].list});
  Region &body = tf::bodyOf(loop), &condition = tf::conditionOf(loop);
  for (bool isSettled = false; !std::exchange(isSettled, true);) {
    if (failed(recordAll(loop, body.getArguments(), carried)) || failed(visit(body.front())))
      return failure();
    for (auto [facts, next] : llvm::zip(carried, tf::yieldOf(body)->getOperands())) {
      Facts joined = join(facts, (*this)[next]);
      isSettled &= weigh(joined) == weigh(facts);
      facts = joined;
    }
  }
  return failure(failed(recordAll(loop, condition.getArguments(), carried)) ||
                 failed(visit(condition.front())) ||
                 failed(recordAll(loop, loop->getResults(), carried)));
}

LogicalResult ShapeAnalysis::check(Operation *op, Error error) {
  if (!error)
    return success();
  return emitError(op->getLoc(), toString(std::move(error)))
         << "\nCheck the shapes of the model's inputs, which --input sets.";
}

LogicalResult ShapeAnalysis::visit(Block &block) {
  for (Operation &op : block) {
    if (failed(tf::isLoop(&op)        ? visitLoop(&op)
               : tf::isBranching(&op) ? visitBranches(&op)
                                      : check(&op, visit(&op))))
      return failure();
  }
  return success();
}

} // namespace skerry
