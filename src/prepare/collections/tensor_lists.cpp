// Lowers TensorLists to plain tensors, also through loops and branches, as a `ListPlan` lays out.
#include "analysis/list_shapes.h"
#include "dialects/tf/control_flow.h"
#include "dialects/tf/families.h"
#include "prepare/collections/list_buffer.h"
#include "prepare/collections/list_plan.h"
#include "prepare/control_flow/dead_values.h"
#include "prepare/passes.h"
#include "rewrite/fold.h"

namespace skerry::prepare {

#define GEN_PASS_DEF_LOWERTENSORLISTS
#include "prepare/passes.h.inc"

namespace {

using namespace tf;

/// Builds the tensor form of each list beside the list itself, and redirects what reads from a
/// list. The list ops then die, except those of a family that could not be lowered.
class ListLowering {
public:
  explicit ListLowering(const ListPlan &plan) : plan(plan) {}

  LogicalResult run(FuncOp function) {
    // First, while the values that give the elements' dynamic sizes are still in place.
    for (const auto &[source, layout] : plan.sources)
      if (!isa<TensorListFromTensorOp, TensorListSplitOp>(source))
        allocate(TableOp(source), layout);
    lower(function.front());
    return success(isSound);
  }

private:
  /// The size at `axis` that `source` gives the elements, which holds even if none is ever set.
  /// It is 0 if there is none.
  static Term declaredSize(TableOp source, const ListLayout &layout, int64_t axis, Emitter &e) {
    Value declared = source.getOperand(0);
    if (!layout.isRagged || !isa<TensorListReserveOp, EmptyTensorListOp>(source.getOperation()) ||
        findShape(declared) != Shape{std::ssize(layout.sizes)})
      return e.integer(0);
    return apply<MaximumOp>(e.cast(e.gather(declared, e.integer(axis)), DType::I32), 0.0);
  }

  void allocate(TableOp source, const ListLayout &layout) {
    Emitter e(source);
    SmallVector<Value> sizes;
    for (auto [origin, number] : layout.sizes)
      sizes.push_back(origin        ? e.size(origin, number)
                      : number != 0 ? e.integer(number)
                                    : declaredSize(source, layout, std::ssize(sizes), e));
    Value length = isa<TensorListReserveOp>(source.getOperation())
                       ? e.reshape(source.getOperand(1), Ints())
                       : e.integer(0);
    if (isa<TensorListScatterV2Op>(source.getOperation()))
      length = apply<MaximumOp>(e.reshape(source.getOperand(3), Ints()), 0.0);
    record(source, ListBuffer::create(length, sizes, layout.dtype, layout.isRagged, e), e);
  }

  void lower(Block &block) {
    for (Operation &op : llvm::make_early_inc_range(block)) {
      if (isLoop(&op))
        lowerLoop(&op);
      else if (isBranching(&op))
        lowerBranches(&op);
      else if (auto known = dyn_cast<TableOp>(op);
               known && op.getNumOperands() && op.getNumResults())
        lowerOp(known);
    }
  }

  void record(Operation *op, const ListBuffer &list, Emitter &e, ValueRange others = {}) {
    if (!isRanked(list.buffer) || !isRanked(list.extents) || !e.getProblem().empty()) {
      if (std::exchange(isSound, false))
        op->emitError("its operands' shapes do not fit its list, or their ranks are unknown\nCheck "
                      "the shapes of the model's inputs, which --input sets.");
      return;
    }
    SmallVector<Value> needed = {list.buffer, list.extents};
    llvm::append_range(needed, others);
    e.commit(needed);
    lists[op->getResult(0)] = list;
  }

  void lowerOp(TableOp op) {
    Emitter e(op);
    Operation *kind = op.getOperation();
    if (isa<TensorListFromTensorOp>(kind) && plan.sources.contains(kind))
      return record(op, ListBuffer::of(op.getOperand(0), plan.sources.lookup(kind).isRagged, e), e);
    if (auto split = dyn_cast<TensorListSplitOp>(kind); split && plan.sources.contains(kind))
      return record(op, ListBuffer::split(split.getTensor(), split.getLengths(), e), e);
    bool isScatter = isa<TensorListScatterOp, TensorListScatterV2Op>(kind);
    ListBuffer list = lists.lookup(isScatter ? op.getResult() : op.getOperand(0));
    if (!list.buffer)
      return;
    Term length = e.size(list.buffer, 0);
    auto index = [&] { return e.reshape(op.getOperand(1), Ints()); };

    if (auto set = dyn_cast<TensorListSetItemOp>(kind))
      record(op,
             (set.getResizeIfIndexOutOfBounds() ? list.grow(index() + 1.0, e) : list)
                 .set(index(), set.getItem(), e),
             e);
    else if (isa<TensorListPushBackOp>(kind))
      record(op, list.grow(length + 1.0, e).set(length, op.getOperand(1), e), e);
    else if (isa<TensorListResizeOp>(kind))
      record(op, list.grow(index(), e).truncate(index(), e), e);
    else if (isScatter)
      record(op, scatter(list, op.getOperand(1), op.getOperand(0), op, e), e);
    else if (auto into = dyn_cast<TensorListScatterIntoExistingListOp>(kind))
      record(op, scatter(list, into.getIndices(), into.getTensor(), op, e), e);
    else if (isa<ZerosLikeOp>(kind))
      record(op, {e.make<ZerosLikeOp>(list.buffer), list.extents, list.isRagged}, e);
    else if (isa<AddNOp>(kind))
      record(op, sum(op->getOperands(), e), e);
    else if (isa<TensorListPopBackOp>(kind))
      popBack(op, list, length - 1.0, e);
    else if (SmallVector<Value> results = read(op, list, e); !results.empty())
      e.replaceRoot(results);
  }

  ListBuffer scatter(const ListBuffer &list, Value indices, Value rows, Operation *op,
                     Emitter &e) const {
    if (plan.wholeScatters.contains(op))
      return ListBuffer::of(rows, list.isRagged, e);
    Term highest = e.make<MaxOp>({e.concat({indices, e.integers(-1)}, 0), e.integer(0)});
    return list.grow(highest + 1.0, e).scatter(indices, rows, e);
  }

  ListBuffer sum(ValueRange terms, Emitter &e) const {
    ListBuffer total = lists.at(terms.front());
    for (Value term : terms.drop_front())
      total = total.add(lists.at(term), e);
    return total;
  }

  void popBack(TableOp op, const ListBuffer &list, Value last, Emitter &e) {
    Value element = list.get(last, Value(), e);
    record(op, list.truncate(last, e), e, element);
    if (isSound)
      op->getResult(1).replaceAllUsesWith(element);
  }

  /// The results of an op that only reads a list.
  static SmallVector<Value> read(TableOp op, ListBuffer list, Emitter &e) {
    Operation *kind = op.getOperation();
    if (isa<TensorListLengthOp>(kind))
      return {e.size(list.buffer, 0)};
    if (isa<TensorListElementShapeOp>(kind)) {
      Ints sizes(shapeOf(list.buffer).drop_front());
      llvm::replace(sizes, kDynamicDim, int64_t{-1});
      return {e.cast(e.integers(sizes), dtypeOf(op.getResult()))};
    }
    Shape shape = findShape(op.getResult()).value_or(Shape());
    shape.resize(std::max<size_t>(shape.size(), 1), kDynamicDim);
    if (isa<TensorListConcatOp, TensorListConcatV2Op>(kind) && list.elementRank() > 0) {
      shape.front() = kDynamicDim; // which is a sum over the elements
      if (givesLeadingSizes(kind))
        list = list.withLeadingSizes(op.getOperand(2), e);
      auto [joined, lengths] = list.concatenate(shape, e);
      return {joined, lengths};
    }
    if (!isa<TensorListGetItemOp, TensorListStackOp, TensorListGatherOp>(kind))
      return {};
    // The shape that the op is given is that of the elements that were never set.
    Value given = op->getOperands().back();
    bool hasSizes = findShape(given) == Shape{list.elementRank()};
    if (list.isRagged && hasSizes && (!isConstant(given) || isa<TensorListGetItemOp>(kind))) {
      SmallVector<Value> sizes;
      for (int64_t axis = 0; axis < list.elementRank(); ++axis)
        sizes.push_back(e.cast(e.gather(given, e.integer(axis)), DType::I32));
      list = list.makeRoom(sizes, e);
    }
    if (isa<TensorListGetItemOp>(kind))
      return {list.get(e.reshape(op.getOperand(1), Ints()), hasSizes ? given : Value(), e)};
    if (isa<TensorListGatherOp>(kind))
      list = list.gather(op.getOperand(1), e);
    return {list.stack(ArrayRef(shape).drop_front(), e)};
  }

  /// The type that fits `value` however its list changes, given that the elements keep their rank.
  static Type loosen(Value value) {
    return makeTensorType(Shape(rankOf(value), kDynamicDim), getElementTypeOrSelf(value));
  }

  /// Those of `values` that are lowered lists: their positions, and their tensors.
  std::pair<SmallVector<unsigned>, SmallVector<Value>> findLists(ValueRange values) const {
    SmallVector<unsigned> positions;
    SmallVector<Value> tensors;
    for (auto [position, value] : llvm::enumerate(values))
      if (ListBuffer list = lists.lookup(value); list.buffer) {
        positions.push_back(position);
        tensors.append({list.buffer, list.extents});
      }
    return {positions, tensors};
  }

  /// Pairs the lists at `positions` of `values` with the tensors that were appended to those.
  void bindLists(ValueRange values, ArrayRef<unsigned> positions, ValueRange models) {
    ValueRange tensors = values.take_back(2 * positions.size());
    for (auto [index, position] : llvm::enumerate(positions))
      lists[values[position]] = {tensors[2 * index], tensors[2 * index + 1],
                                 lists.lookup(models[position]).isRagged};
  }

  void extendYield(Region &region) {
    Operation *yield = yieldOf(region);
    yield->insertOperands(yield->getNumOperands(), findLists(yield->getOperands()).second);
  }

  void lowerLoop(Operation *loop) {
    auto [positions, initial] = findLists(loop->getOperands());
    loop = appendResults(loop, llvm::map_to_vector(initial, loosen), initial);
    for (Region &region : loop->getRegions()) {
      bindLists(region.getArguments(), positions, loop->getOperands());
      lower(region.front());
    }
    extendYield(bodyOf(loop));
    bindLists(loop->getResults(), positions, loop->getOperands());
  }

  void lowerBranches(Operation *op) {
    for (Region &branch : op->getRegions())
      lower(branch.front());
    Operation *yield = yieldOf(op->getRegion(0));
    auto [positions, tensors] = findLists(yield->getOperands());
    op = appendResults(op, llvm::map_to_vector(tensors, loosen));
    bindLists(op->getResults(), positions, yield->getOperands());
    llvm::for_each(op->getRegions(), [&](Region &branch) { extendYield(branch); });
  }

  const ListPlan &plan;
  DenseMap<Value, ListBuffer> lists;
  bool isSound = true;
};

LogicalResult lowerLists(FuncOp function) {
  std::optional<ListPlan> plan = planLists(function);
  if (!plan || plan->sources.empty())
    return success(plan.has_value());
  if (failed(ListLowering(*plan).run(function)))
    return failure();
  eraseDeadValues(function);
  return foldFunction(function);
}

LogicalResult checkNoLists(FuncOp function) {
  WalkResult result = function.walk([](Operation *op) -> WalkResult {
    if (familyOf(op) != Family::List)
      return success();
    return op->emitError(
        "its list cannot become a tensor\nAdd allow-tensorlist-pass-through to keep it.");
  });
  return failure(result.wasInterrupted());
}

struct LowerTensorLists : impl::LowerTensorListsBase<LowerTensorLists> {
  using Base::Base;

  void runOnOperation() override {
    FuncOp function = getOperation();
    if (!updatesSlices) {
      function.emitError("an element of a list is always set by a dynamic update\nLeave out "
                         "enable-dynamic-update-slice=false.");
      return signalPassFailure();
    }
    if (failed(lowerLists(function)) || (!allowsLists && failed(checkNoLists(function))))
      signalPassFailure();
  }
};

} // namespace
} // namespace skerry::prepare
