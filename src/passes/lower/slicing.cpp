#include "passes/lower/lowering.h"
#include "shapes/slice_plan.h"

namespace skerry::lower {
namespace {

using namespace tf;

/// A slice with constant bounds, in the form that XNNPACK takes: one entry for each axis, and no
/// axes dropped or added.
struct PlainSlice {
  Ints begin, end, steps;
  Shape shape;
  int64_t beginMask = 0, endMask = 0, dropMask = 0;

  void addAxis(AxisRange range, int64_t size) {
    int64_t bit = int64_t{1} << shape.size();
    auto [first, count] = range.resolve(size);
    if (range.isDropped) {
      dropMask |= bit;
      range.end = *range.begin == -1 ? std::nullopt : std::optional(*range.begin + 1);
    }
    if (count == 0) {
      range = {0, 0};
    } else if (size != kOpenDim) {
      Dim step = count == 1 ? 1 : range.step,
          stop = first + (count - 1) * step + (step.isNonNegative() ? 1 : -1);
      range = {first, stop == -1 ? std::nullopt : std::optional(stop), step};
    }
    auto narrow = [](Dim bound) {
      return std::clamp<int64_t>(bound.value(), -INT32_MAX, INT32_MAX);
    };
    beginMask |= range.begin ? 0 : bit;
    endMask |= range.end ? 0 : bit;
    begin.push_back(narrow(range.begin.value_or(0)));
    end.push_back(narrow(range.end.value_or(0)));
    steps.push_back(narrow(range.step));
    shape.push_back(count.value());
  }

  Value emit(Value input, Emitter &e, bool dropsAxes) const {
    Shape kept;
    for (auto [axis, size] : llvm::enumerate(shape))
      if (!dropsAxes || !((dropMask >> axis) & 1))
        kept.push_back(size);
    Type type = makeTensorType(kept, getElementTypeOrSelf(input));
    if (!dropsAxes && isStatic(shapeOf(input)) &&
        llvm::all_of(steps, [](int64_t step) { return step == 1; }))
      return e.make<tfl::SliceOp>(type, {input, e.integers(begin), e.integers(shape)});
    return e.make<tfl::StridedSliceOp>(
        type, {input, e.integers(begin), e.integers(end), e.integers(steps)},
        {{"begin_mask", beginMask},
         {"end_mask", endMask},
         {"shrink_axis_mask", dropsAxes ? dropMask : 0}});
  }
};

Outcome constantSlice(TableOp op, Emitter &e) {
  std::optional<SlicePlan> plan = SKERRY_TRY(e.getShapes().withOperands(
      op, [&](const OperandFacts &in) { return SlicePlan::of(op, in); }));
  Value value = op.getOperand(0);
  if (!plan || !llvm::all_of(plan->axes, std::mem_fn(&AxisRange::isStatic)) || rankOf(value) > 31)
    return {};
  PlainSlice slice;
  Ints dropped;
  bool takesAll = true;
  for (auto [axis, range, size] : llvm::enumerate(plan->axes, shapeOf(value))) {
    slice.addAxis(range, size);
    takesAll &= range.isWhole() ||
                (size != kOpenDim && slice.shape.back() == size && slice.steps.back() == 1);
    if (range.isDropped)
      dropped.push_back(static_cast<int64_t>(axis));
  }
  // XNNPACK leaves integers alone anyway, so for them one op is better than two.
  bool dropsInSlice = !takesAll && !dropped.empty() && dtypeOf(value) != DType::F32;
  if (!takesAll)
    value = slice.emit(value, e, dropsInSlice);
  value = dropsInSlice ? value : e.squeeze(value, dropped);
  for (int64_t axis : plan->newAxes)
    value = e.expandDims(value, axis);
  return value;
}

Outcome computedSlice(StridedSliceOp op, Emitter &e) {
  auto narrow = [&](Value bounds) -> Value {
    if (dtypeOf(bounds) == DType::I64) // a huge bound means "to the end", and must not wrap around
      bounds =
          apply<MaximumOp>(apply<MinimumOp>(e.term(bounds), double{INT32_MAX}), -double{INT32_MAX});
    return e.cast(bounds, DType::I32);
  };
  // TensorFlow ignores the masks of a dropped axis, and TFLite does not.
  int64_t kept = ~op.getShrinkAxisMask();
  return e.become<tfl::StridedSliceOp>(
      {op.getInput(), narrow(op.getBegin()), narrow(op.getEnd()), narrow(op.getStrides())},
      {{"begin_mask", op.getBeginMask() & kept}, {"end_mask", op.getEndMask() & kept}});
}

Outcome split(SplitOp op, Emitter &e) {
  if (op->getNumResults() == 1)
    return op.getValue();
  return e.become<tfl::SplitOp>(op->getOperands(), {{"num_splits", int64_t{op->getNumResults()}}});
}

/// XNNPACK takes slices, but not SPLIT_V.
Outcome splitV(SplitVOp op, Emitter &e) {
  std::optional<int64_t> given = findInt(op.getSplitDim());
  int64_t axis = fromFront(given.value_or(0), rankOf(op.getValue())), begin = 0;
  auto hasStaticSize = [&](Value part) {
    return isRanked(part) && shapeOf(part)[axis] != kOpenDim;
  };
  if (!given || !llvm::all_of(op->getResults(), hasStaticSize))
    return e.become<tfl::SplitVOp>(op->getOperands(),
                                   {{"num_splits", int64_t{op->getNumResults()}}});
  SmallVector<Value> parts;
  for (Value part : op->getResults()) {
    parts.push_back(e.slice(op.getValue(), axis, begin, begin + shapeOf(part)[axis]));
    begin += shapeOf(part)[axis];
  }
  return parts;
}

Outcome unpack(UnpackOp op, Emitter &e) {
  int64_t axis = fromFront(op.getAxis(), rankOf(op.getValue()));
  if (op->getNumResults() <= 1)
    return op->getNumResults() ? e.squeeze(op.getValue(), axis) : Outcome::erase();
  return e.become<tfl::UnpackOp>(op.getValue(),
                                 {{"num", int64_t{op->getNumResults()}}, {"axis", axis}});
}

Outcome gather(GatherV2Op op, Emitter &e) {
  std::optional<int64_t> axis = findInt(op.getAxis());
  if (!axis)
    return fail("its axis is not a constant");
  return e.become<tfl::GatherOp>(
      {op.getParams(), op.getIndices()},
      {{"axis", fromFront(*axis, rankOf(op.getParams()))},
       {"batch_dims", fromFront(op.getBatchDims(), rankOf(op.getIndices()))}});
}

Outcome gatherRows(GatherOp op, Emitter &e) {
  return e.make<GatherV2Op>({op.getParams(), op.getIndices(), e.integer(0)});
}

Outcome gatherNd(GatherNdOp op, Emitter &e) {
  if (op.getBadIndicesPolicy() == "IGNORE")
    return fail("TFLite's GATHER_ND cannot ignore bad indices");
  return direct<tfl::GatherNdOp>(op, e);
}

/// Older runtimes reverse only one axis at a time.
Outcome reverse(ReverseV2Op op, Emitter &e) {
  std::optional<Ints> axes = findInts(op.getAxis());
  if (!axes)
    return fail("its axes are not constant");
  Value value = op.getTensor();
  for (int64_t axis : fromFront(*axes, rankOf(value)))
    value = e.make<tfl::ReverseV2Op>(value.getType(), {value, e.integers(axis)});
  return value;
}

} // namespace

void addSlicingLegalizations(Rules &rules) {
  rules.add<SliceOp, StridedSliceOp>(constantSlice);
  rules.add<SliceOp>(withInt32Indices<tfl::SliceOp>);
  rules.add(computedSlice);
  rules.add(split);
  rules.add(splitV);
  rules.add(unpack);
  rules.add(gather);
  rules.anyRank.add(gatherRows);
  rules.add(gatherNd);
  rules.add(reverse);
}

} // namespace skerry::lower
