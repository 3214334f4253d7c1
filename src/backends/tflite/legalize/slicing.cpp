// Slices, splits and gathers, in the forms that delegates take.
#include "backends/tflite/legalize/slicing.h"

#include "backends/tflite/legalize/lowering.h"
#include "decompose/formulas.h"
#include "dialects/tfl/builtin.h"
#include "targets/target.h"

namespace skerry::legalize {

Value restoreAxes(Value value, const SlicePlan &plan, bool dropsAxes, Emitter &e) {
  Ints dropped = axesBetween(0, std::ssize(plan.axes));
  llvm::erase_if(dropped, [&](int64_t axis) { return !dropsAxes || !plan.axes[axis].isDropped; });
  value = e.squeeze(value, dropped);
  for (int64_t axis : plan.newAxes)
    value = e.expandDims(value, axis);
  return value;
}

namespace {

using namespace tf;

/// A slice with constant bounds, in the form that delegates take: one entry for each axis, and no
/// axes dropped or added.
struct PlainSlice {
  bool avoidsEndOfZero;
  Ints begin, end, steps;
  Shape shape;
  int64_t beginMask = 0, endMask = 0, dropMask = 0;

  void addAxis(AxisRange range, int64_t size) {
    int64_t bit = int64_t{1} << shape.size();
    auto [first, count] = range.resolve(size);
    dropMask |= range.isDropped ? bit : 0;
    range.end = range.getEnd();
    if (count == 0) {
      range = {0, 0};
    } else if (size != kDynamicDim) {
      Dim step = count == 1 ? 1 : range.step,
          stop = first + (count - 1) * step + (step.isNonNegative() ? 1 : -1);
      range = {first, stop == -1 ? std::nullopt : std::optional(stop), step};
    }
    // The delegate leaves a slice with a longer step to the runtime's own kernel.
    if (avoidsEndOfZero && range.end == Dim(0) && range.step == 1)
      range.step = 2;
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
  PlainSlice slice{.avoidsEndOfZero = hasFault(op, Fault::SliceToZeroTakesAll)};
  bool takesAll = true;
  for (auto [range, size] : llvm::zip(plan->axes, shapeOf(value))) {
    slice.addAxis(range, size);
    takesAll &= range.isWhole() ||
                (size != kDynamicDim && slice.shape.back() == size && slice.steps.back() == 1);
  }
  // A second op pays only if the delegate then takes the slice, and it takes none of integers.
  bool dropsInSlice = !takesAll && slice.dropMask != 0 && dtypeOf(value) != DType::F32;
  return restoreAxes(takesAll ? value : slice.emit(value, e, dropsInSlice), *plan, !dropsInSlice,
                     e);
}

/// A huge bound means "to the end", and must not wrap around.
Outcome narrowSlice(StridedSliceOp op, Emitter &e) {
  if (dtypeOf(op.getBegin()) != DType::I64)
    return {};
  return e.become<StridedSliceOp>({op.getInput(), toIndices(e.term(op.getBegin())),
                                   toIndices(e.term(op.getEnd())),
                                   toIndices(e.term(op.getStrides()))});
}

/// TFLite's kernel takes the entry after an ellipsis that spans no axis for a part of it.
Outcome dropEmptyEllipsis(StridedSliceOp op, Emitter &e) {
  if (!hasFault(op, Fault::EllipsisSwallowsEntry))
    return {};
  if (!hasStaticShape(op.getBegin()) || elementCount(shapeOf(op.getBegin())) > 32)
    return {};
  int64_t entries = elementCount(shapeOf(op.getBegin()));
  auto all = llvm::maskTrailingOnes<uint64_t>(entries);
  uint64_t ellipsis = op.getEllipsisMask() & all;
  int64_t namedAxes = llvm::popcount(all & ~(ellipsis | op.getNewAxisMask()));
  if (!ellipsis || namedAxes != rankOf(op.getInput()))
    return {};
  Ints kept = axesBetween(0, entries);
  llvm::erase(kept, llvm::countr_zero(ellipsis));
  SmallVector<Value> operands(op->getOperands());
  for (Value &bounds : llvm::drop_begin(operands))
    bounds = e.gather(bounds, e.integers(kept));
  SmallVector<Attr> masks;
  uint64_t before = ellipsis - 1;
  for (StringRef name :
       {"begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"}) {
    uint64_t mask = op.get<int64_t>(name) & all;
    masks.push_back({name, static_cast<int64_t>((mask & before) | ((mask >> 1) & ~before))});
  }
  return e.become<StridedSliceOp>(operands, masks);
}

Outcome stridedSlice(StridedSliceOp op, Emitter &e) {
  int64_t limit = tfl::Builtin::of(tfl::StridedSliceOp::spec())->maxRank;
  int newAxes = llvm::popcount<uint64_t>(op.getNewAxisMask());
  if (newAxes && isRanked(op.getInput()) && rankOf(op.getInput()) + newAxes > limit)
    return fail("with its new axes, its rank is above {0}", limit);
  auto narrow = [&](Value bounds) -> Value {
    return isConstant(bounds) ? toIndices(e.term(bounds)) : e.cast(bounds, DType::I32);
  };
  // TensorFlow ignores the masks of a dropped axis, and TFLite does not.
  int64_t kept = ~op.getShrinkAxisMask();
  return e.become<tfl::StridedSliceOp>(
      {op.getInput(), narrow(op.getBegin()), narrow(op.getEnd()), narrow(op.getStrides())},
      {{"begin_mask", op.getBeginMask() & kept}, {"end_mask", op.getEndMask() & kept}});
}

Outcome splitBySizes(SplitOp op, Emitter &e) {
  Term count = e.integer(op->getNumResults());
  Term size = apply<FloorDivOp>(
      e.gather(e.shape(op.getValue()),
               apply<FloorModOp>(e.term(op.getSplitDim()), e.integer(rankOf(op.getValue())))),
      count);
  return e.become<SplitVOp>(
      {op.getValue(), e.make<FillOp>({e.vector(count), size}), op.getSplitDim()});
}

Outcome avoidSplit(SplitOp op, Emitter &e) {
  if (op->getNumResults() == 1)
    return op.getValue();
  return dtypeOf(op.getValue()) == DType::I64 ? splitBySizes(op, e)
                                              : Outcome(); // which SPLIT does not take
}

/// For a delegate that takes slices, but not SPLIT_V.
Outcome splitIntoSlices(SplitVOp op, Emitter &e) {
  if (Target::of(op).delegate.find(tflite::BuiltinOperator::SPLIT_V))
    return {};
  std::optional<int64_t> given = findInt(op.getSplitDim());
  int64_t axis = fromFront(given.value_or(0), rankOf(op.getValue())), begin = 0;
  auto hasStaticSize = [&](Value part) {
    return isRanked(part) && shapeOf(part)[axis] != kDynamicDim;
  };
  if (!given || !llvm::all_of(op->getResults(), hasStaticSize))
    return {};
  SmallVector<Value> parts;
  for (Value part : op->getResults()) {
    parts.push_back(e.slice(op.getValue(), axis, begin, begin + shapeOf(part)[axis]));
    begin += shapeOf(part)[axis];
  }
  return parts;
}

Outcome split(TableOp op, Emitter &e) {
  return becomeBuiltin(op, e, op->getOperands(), {{"num_splits", int64_t{op->getNumResults()}}});
}

Outcome avoidUnpack(UnpackOp op, Emitter &e) {
  int64_t axis = fromFront(op.getAxis(), rankOf(op.getValue()));
  if (op->getNumResults() <= 1)
    return op->getNumResults() ? e.squeeze(op.getValue(), axis) : Outcome::erase();
  if (dtypeOf(op.getValue()) == DType::I64) // which UNPACK does not take
    return llvm::map_to_vector(llvm::seq(op->getNumResults()), [&](unsigned index) -> Value {
      return e.squeeze(e.slice(op.getValue(), axis, index, index + 1), axis);
    });
  return axis == op.getAxis() ? Outcome() : e.become<UnpackOp>(op.getValue(), {{"axis", axis}});
}

Outcome unpack(UnpackOp op, Emitter &e) {
  return e.become<tfl::UnpackOp>(op.getValue(), {{"num", int64_t{op->getNumResults()}}});
}

Outcome countGatherAxesFromFront(GatherV2Op op, Emitter &e) {
  std::optional<int64_t> axis = findInt(op.getAxis());
  if (!axis || (*axis >= 0 && op.getBatchDims() >= 0))
    return {};
  return e.become<GatherV2Op>(
      {op.getParams(), op.getIndices(), e.integer(fromFront(*axis, rankOf(op.getParams())))},
      {{"batch_dims", fromFront(op.getBatchDims(), rankOf(op.getIndices()))}});
}

Outcome gather(GatherV2Op op, Emitter &e) {
  std::optional<int64_t> axis = findInt(op.getAxis());
  if (!axis)
    return fail("its axis is not a constant");
  return e.become<tfl::GatherOp>({op.getParams(), op.getIndices()}, {{"axis", *axis}});
}

Outcome gatherNd(GatherNdOp op, Emitter &e) {
  if (op.getBadIndicesPolicy() == "IGNORE")
    return fail("TFLite's GATHER_ND cannot ignore bad indices");
  if (isRanked(op.getIndices()) && llvm::is_contained(shapeOf(op.getIndices()).take_back(), 0))
    return fail("TFLite's GATHER_ND cannot take indices with no coordinates");
  return toBuiltin(op, e);
}

/// Older runtimes reverse only one axis at a time.
Outcome reverse(ReverseV2Op op, Emitter &e) {
  std::optional<Ints> axes = findInts(op.getAxis());
  if (!axes && findShape(op.getAxis()) == Shape{1})
    return withInt32Indices(op, e);
  if (!axes)
    return fail("its axes are not constant");
  Value value = op.getTensor();
  for (int64_t axis : isRanked(value) ? fromFront(*axes, rankOf(value)) : *axes)
    value = e.make<tfl::ReverseV2Op>(value.getType(), {value, e.integers(axis)});
  return value;
}

/// REVERSE_SEQUENCE crashes on an empty batch, and GATHER is as fast.
Outcome gatherReversed(ReverseSequenceOp op, Emitter &e) {
  int64_t batch = shapeOf(op.getInput())[fromFront(op.getBatchDim(), rankOf(op.getInput()))];
  return hasFault(op, Fault::EmptyReverseSequenceCrashes) && batch <= 0
             ? decompose::reverseByGather(op, e)
             : Outcome();
}

Outcome reverseSequence(ReverseSequenceOp op, Emitter &e) {
  if (!isRanked(op.getInput()))
    return fail("{0}", Rules::kUnknownRank);
  int64_t rank = rankOf(op.getInput());
  return e.become<tfl::ReverseSequenceOp>(op->getOperands(),
                                          {{"seq_dim", fromFront(op.getSeqDim(), rank)},
                                           {"batch_dim", fromFront(op.getBatchDim(), rank)}});
}

} // namespace

void addSlicingRules(Lowerings &rules) {
  rules.tune.add<SliceOp, StridedSliceOp>(constantSlice);
  rules.tune.add(narrowSlice);
  rules.tune.add(dropEmptyEllipsis);
  rules.tune.add(avoidSplit);
  rules.tune.add(splitIntoSlices);
  rules.tune.add(avoidUnpack);
  rules.tune.add(countGatherAxesFromFront);
  rules.legalize.add<SliceOp>(withInt32Indices);
  rules.legalize.add(stridedSlice);
  rules.legalize.add<SplitOp, SplitVOp>(split);
  rules.legalize.add(unpack);
  rules.legalize.add(gather);
  rules.legalize.add(gatherNd);
  rules.legalize.add(reverse);
  rules.tune.add(gatherReversed);
  rules.legalize.add(reverseSequence);
}

} // namespace skerry::legalize
