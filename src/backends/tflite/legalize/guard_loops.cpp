// Guards loops against faults of WHILE. It sizes its body for the initial values before it
// evaluates the condition. That fails for a loop with zero iterations, if its body reads or writes
// a row of an empty tensor. WHILE also overlooks a value that goes from 0 rows to 1, or from 1 to
// 0, in the first iteration.
#include "backends/tflite/legalize/guard_loops.h"

#include "backends/tflite/legalize/passes.h"
#include "dialects/tf/control_flow.h"
#include "rewrite/fold.h"
#include "rewrite/match.h"
#include "rewrite/outline.h"
#include "targets/target.h"

namespace skerry::legalize {

#define GEN_PASS_DEF_GUARDLOOPS
#include "backends/tflite/legalize/passes.h.inc"

namespace {

using namespace tf;

bool hasDynamicValues(Operation *loop) {
  auto isDynamic = [](Value value) {
    return !hasStaticShape(value) && dtypeOf(value) != DType::Resource;
  };
  return llvm::any_of(bodyOf(loop).getArguments(), isDynamic) ||
         llvm::any_of(findCaptures(loop->getRegions()), isDynamic);
}

/// Whether `size` comes from broadcasts in which a dynamic size of the arguments of `body` takes
/// part.
bool isBroadcastOfCarriedSize(Dim size, Region &body, ShapeAnalysis &shapes) {
  Dims carried, sizes = {size};
  for (Value argument : body.getArguments())
    llvm::append_range(carried, shapes[argument].shape.value_or(Dims()));
  for (size_t index = 0; index < sizes.size(); ++index) {
    auto origin = shapes.findOrigin(sizes[index]);
    auto source = origin ? origin->first.getDefiningOp<TableOp>() : TableOp();
    if (!source || !source.getSpec().has(OpSpec::Elementwise))
      continue;
    int64_t fromBack = std::ssize(shapes[origin->first].shape.value_or(Dims())) - origin->second;
    for (Value operand : source->getOperands()) {
      Dims shape = shapes[operand].shape.value_or(Dims());
      if (fromBack < 1 || fromBack > std::ssize(shape))
        continue;
      Dim part = shape[shape.size() - fromBack];
      if (part.value() == kDynamicDim && llvm::is_contained(carried, part))
        return true;
      if (!llvm::is_contained(sizes, part))
        sizes.push_back(part);
    }
  }
  return false;
}

/// Where a carried size meets another dynamic size in a broadcast, such as the batches of a state
/// and of an input, they count as equal, unless the carried one is known to start as 1.
bool resizesValues(Operation *loop, ShapeAnalysis &shapes) {
  Region &body = bodyOf(loop);
  for (auto [initial, argument, yielded] :
       llvm::zip(loop->getOperands(), body.getArguments(), yieldOf(body)->getOperands())) {
    const std::optional<Dims> &start = shapes[initial].shape, &before = shapes[argument].shape,
                              &after = shapes[yielded].shape;
    if (!before || !after || before->size() != after->size())
      return true;
    for (auto [axis, current, next] : llvm::enumerate(*before, *after)) {
      bool startsAsOne = start && axis < start->size() && (*start)[axis] == 1;
      if (current != next && (startsAsOne || !isBroadcastOfCarriedSize(next, body, shapes)))
        return true;
    }
  }
  return false;
}

/// The loop's condition on the values that it starts with, computed in front of it.
Value copyCondition(Operation *loop, ShapeAnalysis &shapes) {
  Block &condition = conditionOf(loop).front();
  IRMapping copies;
  copies.map(condition.getArguments(), loop->getOperands());
  OpBuilder builder(loop);
  for (Operation &op : condition.without_terminator())
    consumeError(shapes.visit(builder.clone(op, copies)));
  return copies.lookupOrDefault(condition.getTerminator()->getOperand(0));
}

/// Turns `loop` into `if (entered) loop`.
void runOnlyIf(Value entered, Operation *loop) {
  SmallVector<Value> results, initial;
  for (auto [result, operand] : llvm::zip(loop->getResults(), loop->getOperands()))
    if (!result.use_empty()) {
      results.push_back(result);
      initial.push_back(operand);
    }
  OpBuilder builder(loop);
  Operation *choice = createControlFlow(builder, loop->getLoc(), IfRegionOp::spec(),
                                        ValueRange(results).getTypes(), entered);
  for (auto [result, chosen] : llvm::zip(results, choice->getResults()))
    result.replaceAllUsesWith(chosen);
  Block &run = choice->getRegion(0).front(), &skip = choice->getRegion(1).front();
  loop->moveBefore(&run, run.end());
  builder.setInsertionPointToEnd(&run);
  create<YieldOp>(builder, loop->getLoc(), {}, results);
  builder.setInsertionPointToEnd(&skip);
  create<YieldOp>(builder, loop->getLoc(), {}, initial);
}

/// A conditional around the loop costs less than sizing its body for each iteration, which is left
/// to the loops that need it anyway, and to those whose condition cannot be evaluated twice.
void guard(Operation *loop, ShapeAnalysis &shapes) {
  bool canAskTwice = llvm::all_of(conditionOf(loop).front(), [](Operation &op) {
    return op.hasTrait<OpTrait::IsTerminator>() || isMemoryEffectFree(&op);
  });
  if (resizesValues(loop, shapes) || !canAskTwice)
    return loop->setAttr(kResizesValues, UnitAttr::get(loop->getContext()));
  Value entered = copyCondition(loop, shapes);
  if (findUniform(shapes[entered].constant) != 1)
    runOnlyIf(entered, loop);
}

struct GuardLoops : impl::GuardLoopsBase<GuardLoops> {
  using Base::Base;

  void runOnOperation() override {
    if (!hasFault(getOperation(), Fault::SubgraphIsSizedEarly))
      return;
    SmallVector<Operation *> loops;
    getOperation().walk([&](WhileRegionOp loop) {
      if (hasDynamicValues(loop))
        loops.push_back(loop);
    });
    if (loops.empty())
      return;
    ShapeAnalysis shapes;
    if (failed(inferFunction(getOperation(), shapes)))
      return signalPassFailure();
    // The inner ones come first, so that the copy of a condition has its loops guarded.
    for (Operation *loop : loops)
      guard(loop, shapes);
  }
};

} // namespace
} // namespace skerry::legalize
