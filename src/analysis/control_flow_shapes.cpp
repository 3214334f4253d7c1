// The part of `ShapeAnalysis` that follows blocks, branches and loops.
#include "analysis/list_shapes.h"
#include "analysis/shape_analysis.h"
#include "dialects/tf/control_flow.h"
#include "kernels/cast.h"

namespace skerry {

/// Each pass over a loop repeats all passes over the loops in it. After this many passes, a loop's
/// shapes are taken from its types alone.
constexpr unsigned kMostPasses = 256;

/// What holds for a value that is one of the two.
static Facts join(const Facts &left, const Facts &right) {
  Facts joined{joinShapes(left.shape, right.shape)};
  if (left.list && right.list)
    joined.list = std::make_shared<ListFacts>(ListFacts::join(*left.list, *right.list));
  return joined;
}

/// A measure of how precise `facts` are. Joining never raises this, so a loop's analysis ends when
/// it stops falling.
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

/// Keeps the first problem. Of the `affected` values only their types are known afterwards.
void ShapeAnalysis::note(Error error, Operation *op, ValueRange affected) {
  if (!error)
    return;
  std::string cause = toString(std::move(error));
  if (!problem.op)
    problem = {op, std::move(cause)};
  for (Value value : affected)
    known.erase(value);
}

void ShapeAnalysis::recordAll(Operation *op, ValueRange values, ArrayRef<Facts> facts) {
  for (auto [value, itsFacts] : llvm::zip(values, facts))
    note(recordResult(op, value, itsFacts), op, value);
}

void ShapeAnalysis::followBranches(Operation *op) {
  std::optional<unsigned> taken = findTakenBranch(op);
  SmallVector<Facts, 4> results;
  for (Region &branch : taken ? op->getRegions().slice(*taken, 1) : op->getRegions()) {
    Problem earlier = std::exchange(problem, {});
    follow(branch.front());
    bool fails = problem.op != nullptr;
    if (earlier.op)
      problem = std::move(earlier);
    if (fails) // so it gives no results
      continue;
    for (auto [index, value] : llvm::enumerate(tf::yieldOf(branch)->getOperands())) {
      if (index == results.size())
        results.push_back((*this)[value]);
      else
        results[index] = join(results[index], (*this)[value]);
    }
  }
  recordAll(op, op->getResults(), results);
}

/// Assumes that the carried values keep the shapes that they start with, and gives up on those that
/// the body changes, until the rest holds.
void ShapeAnalysis::followLoop(Operation *loop) {
  SmallVector<Facts, 4> carried;
  for (Value initial : loop->getOperands())
    carried.push_back({.shape = (*this)[initial].shape, .list = (*this)[initial].list});
  Region &body = tf::bodyOf(loop), &condition = tf::conditionOf(loop);
  for (bool isFixedPoint = false; !isFixedPoint;) {
    if (++passes[loop] > kMostPasses)
      llvm::fill(carried, Facts());
    recordAll(loop, body.getArguments(), carried);
    follow(body.front());
    if (problem.op && problem.op->getParentOp() == loop)
      break;
    isFixedPoint = true;
    for (auto [facts, next] : llvm::zip(carried, tf::yieldOf(body)->getOperands())) {
      Facts joined = join(facts, (*this)[next]);
      isFixedPoint &= weigh(joined) == weigh(facts);
      facts = joined;
    }
    // An op in a branch or an inner loop need not run while the shapes are still those assumed.
    if (!isFixedPoint && problem.op && loop->isProperAncestor(problem.op->getParentOp()))
      problem = {};
  }
  recordAll(loop, condition.getArguments(), carried);
  follow(condition.front());
  recordAll(loop, loop->getResults(), carried);
}

void ShapeAnalysis::follow(Block &block) {
  for (Operation &op : block) {
    if (tf::isLoop(&op))
      followLoop(&op);
    else if (tf::isBranching(&op))
      followBranches(&op);
    else
      note(visit(&op), &op, op.getResults());
  }
}

LogicalResult ShapeAnalysis::visit(Block &block) {
  follow(block);
  if (!problem.op)
    return success();
  return emitError(problem.op->getLoc(), problem.cause)
         << "\nCheck the shapes of the model's inputs, which --input sets.";
}

} // namespace skerry
