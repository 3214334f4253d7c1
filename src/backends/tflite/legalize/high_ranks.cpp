// Lowers ops whose rank is beyond their kernel's limit. An op on a tensor of too high a rank works
// on one axis at a time, with the axes around it merged.
#include "backends/tflite/legalize/lowering.h"
#include "backends/tflite/legalize/slicing.h"
#include "dialects/tf/control_flow.h"
#include "dialects/tfl/builtin.h"
#include "targets/target.h"

namespace skerry::legalize {

template <typename Lowered>
static bool exceedsRankOf(Value value) {
  return rankOf(value) > tfl::Builtin::of(Lowered::spec())->maxRank;
}

/// `value` as [before, axis, after].
static Term viewAround(Value value, int64_t axis, Emitter &e) {
  return e.reshape(value, {e.size(value, axesBetween(0, axis)), e.size(value, axis),
                           e.size(value, axesBetween(axis + 1, rankOf(value)))});
}

/// Applies `change` to axis 1 of that view.
static Term alongAxis(Value value, int64_t axis, Emitter &e, function_ref<Value(Term)> change) {
  SmallVector<Value> sizes = e.sizes(value);
  Value changed = change(viewAround(value, axis, e));
  sizes[axis] = e.size(changed, 1);
  return e.reshape(changed, sizes);
}

/// Brings one axis after the other to its place.
static Outcome transposeStepwise(tf::TransposeOp op, Emitter &e) {
  std::optional<Ints> order = findInts(op.getPerm());
  if (!order || !exceedsRankOf<tfl::TransposeOp>(op.getX()))
    return {};
  Value input = op.getX(), value = input;
  Ints placed, rest = axesBetween(0, rankOf(input));
  for (int64_t axis : fromFront(*order, rankOf(input))) {
    auto *position = llvm::find(rest, axis);
    if (position != rest.begin())
      value = e.transpose(
          e.reshape(value,
                    {e.size(input, placed), e.size(input, ArrayRef(rest.begin(), position)),
                     e.size(input, axis), e.size(input, ArrayRef(position + 1, rest.end()))}),
          {0, 2, 1, 3});
    placed.push_back(axis);
    rest.erase(position);
  }
  return e.reshape(value, permuted(e.sizes(input), placed));
}

/// Takes `range` from axis 1 of `view`, with the bounds that `op` has at run time.
static Term sliceDynamically(TableOp op, const AxisRange &range, Value view, Emitter &e) {
  auto bounds = [&](unsigned operand, double others) {
    Term own = e.gather(op.getOperand(operand), e.integer(range.entry));
    Term other = e.number(others, dtypeOf(own));
    return e.vector({other, own, other});
  };
  if (isa<tf::SliceOp>(op.getOperation()))
    return e.make<tf::SliceOp>({view, bounds(1, 0), bounds(2, -1)});
  auto mask = [](bool isGiven) -> int64_t { return isGiven ? 0b101 : 0b111; };
  Term slice =
      e.make<tf::StridedSliceOp>({view, bounds(1, 0), bounds(2, 0), bounds(3, 1)},
                                 {{"begin_mask", mask(range.begin.has_value())},
                                  {"end_mask", mask(range.end || range.isDropped)},
                                  {"shrink_axis_mask", int64_t{range.isDropped ? 0b010 : 0}}});
  return range.isDropped ? e.expandDims(slice, 1) : slice;
}

static Outcome sliceStepwise(TableOp op, Emitter &e) {
  Value value = op.getOperand(0);
  // The kernel counts new axes too. Those of a static slice never reach it.
  bool isStatic = llvm::all_of(op->getOperands().drop_front(), isConstant);
  int newAxes = isStatic ? 0 : llvm::popcount<uint64_t>(op.get<int64_t>("new_axis_mask"));
  if (rankOf(value) + newAxes <= tfl::Builtin::of(tfl::StridedSliceOp::spec())->maxRank)
    return {};
  std::optional<SlicePlan> plan = SKERRY_TRY(e.getShapes().withOperands(
      op, [&](const OperandFacts &in) { return SlicePlan::of(op, in); }));
  if (!plan)
    return {};
  auto bound = [](std::optional<Dim> dim) {
    return dim ? std::optional(std::clamp<int64_t>(dim->value(), -INT32_MAX, INT32_MAX))
               : std::nullopt;
  };
  for (auto [axis, range] : llvm::enumerate(plan->axes))
    if (!range.isWhole())
      value = alongAxis(value, axis, e, [&](Term view) {
        if (!range.isStatic())
          return sliceDynamically(op, range, view, e);
        return e.slice(view, 1, bound(range.begin), bound(range.getEnd()), range.step.value());
      });
  return restoreAxes(value, *plan, /*dropsAxes=*/true, e);
}

static Outcome padStepwise(TableOp op, Emitter &e) {
  Value value = op.getOperand(0), pads = op.getOperand(1);
  if (!exceedsRankOf<tfl::PadOp>(value))
    return {};
  std::optional<Dims> known = e.getShapes()[pads].getElements();
  SmallVector<Value> operands(op->getOperands());
  Term none = e.constant(Tensor::zeros(dtypeOf(pads), {1, 2}));
  for (int64_t axis = 0; axis < rankOf(value); ++axis) {
    if (known && (*known)[2 * axis] == 0 && (*known)[2 * axis + 1] == 0)
      continue;
    value = alongAxis(value, axis, e, [&](Term view) {
      operands[0] = view;
      operands[1] = e.concat({none, e.slice(pads, 0, axis, axis + 1), none}, 0);
      return e.remake(op, operands);
    });
  }
  return value;
}

static Outcome mergeBatchAxes(TableOp op, Emitter &e) {
  if (!exceedsRankOf<tfl::BatchMatmulOp>(op.getResult()))
    return {};
  auto batchOf = [&](Value matrices) {
    return e.slice(e.shape(matrices), 0, 0, rankOf(matrices) - 2);
  };
  auto matrixOf = [&](Value matrices) {
    return e.slice(e.shape(matrices), 0, rankOf(matrices) - 2, std::nullopt);
  };
  Term batch = e.make<tf::BroadcastArgsOp>({batchOf(op.getOperand(0)), batchOf(op.getOperand(1))});
  Term count = e.make<tf::ProdOp>({batch, e.integer(0)}, {{"keep_dims", true}});
  SmallVector<Value> stacks;
  for (Value operand : op->getOperands()) {
    Term spread = e.make<tf::BroadcastToOp>({operand, e.concat({batch, matrixOf(operand)}, 0)});
    stacks.push_back(e.make<tf::ReshapeOp>({spread, e.concat({count, matrixOf(operand)}, 0)}));
  }
  Term products = e.remake(op, stacks);
  return e.make<tf::ReshapeOp>({products, e.concat({batch, matrixOf(products)}, 0)});
}

/// The older Select, with a vector that picks rows.
static Outcome selectFlatRows(tf::SelectOp op, Emitter &e) {
  Value model = op.getT();
  if (!hasRank(op.getCondition(), 1) ||
      rankOf(model) <= tfl::Builtin::of(tfl::SelectOp::spec())->maxBroadcastRank)
    return {};
  Term rows = e.select(e.expandDims(op.getCondition(), 1), viewAround(model, 0, e),
                       viewAround(op.getE(), 0, e));
  return e.reshape(rows, e.sizes(model));
}

// The delegate takes the following ops at any rank, and then fails the whole model.

static bool exceedsDelegate(Operation *op, Value value) {
  return rankOf(value) > Target::of(op).delegate.maxRank;
}

static Outcome softmaxOfRows(tf::SoftmaxOp op, Emitter &e) {
  Value logits = op.getLogits();
  if (!exceedsDelegate(op, logits))
    return {};
  int64_t last = rankOf(logits) - 1;
  Term rows = e.reshape(logits, {e.size(logits, axesBetween(0, last)), e.size(logits, last)});
  return e.reshape(e.remake(op, rows), e.sizes(logits));
}

static Outcome reduceStepwise(TableOp op, Emitter &e) {
  Value value = op.getOperand(0);
  std::optional<Ints> given = findInts(op.getOperand(1));
  if (!given || !exceedsDelegate(op, value) || !isFloat(value))
    return {};
  Ints axes = fromFront(*given, rankOf(value));
  llvm::sort(axes);
  axes.erase(llvm::unique(axes), axes.end());
  for (int64_t axis : axes)
    value = alongAxis(value, axis, e, [&](Term view) {
      return e.remake(op, {view, e.integer(1)}, {{"keep_dims", true}});
    });
  return op.get<bool>("keep_dims") ? value : e.squeeze(value, axes);
}

static Outcome concatOfViews(tf::ConcatV2Op op, Emitter &e) {
  std::optional<int64_t> given = findInt(op.getAxis());
  if (!given || !exceedsDelegate(op, op.getResult()))
    return {};
  int64_t axis = fromFront(*given, rankOf(op.getResult()));
  return alongAxis(op.getOperand(0), axis, e, [&](Term) {
    return e.concat(
        llvm::map_to_vector(op.getValues(),
                            [&](Value part) -> Value { return viewAround(part, axis, e); }),
        1);
  });
}

static Outcome splitView(tf::SplitOp op, Emitter &e) {
  std::optional<int64_t> given = findInt(op.getSplitDim());
  if (!given || !exceedsDelegate(op, op.getValue()))
    return {};
  int64_t axis = fromFront(*given, rankOf(op.getValue()));
  SmallVector<Type> types(op->getNumResults(),
                          UnrankedTensorType::get(getElementTypeOrSelf(op.getValue())));
  SmallVector<Value> parts =
      e.makeAll(op.getSpec(), types, {e.integer(1), viewAround(op.getValue(), axis, e)});
  for (Value &part : parts)
    part = alongAxis(op.getValue(), axis, e, [&](Term) { return part; });
  return parts;
}

static bool takesHighRank(Operation *op) {
  return llvm::any_of(op->getOperands(), [&](Value operand) {
    return isRanked(operand) && exceedsDelegate(op, operand);
  });
}

/// Whether `value` is of unknown rank, and made from a tensor whose rank is too high.
static bool mayHideHighRank(Value value) {
  Operation *source = value.getDefiningOp();
  if (!source || isRanked(value))
    return false;
  if (!tf::isBranching(source))
    return takesHighRank(source);
  return llvm::any_of(source->getRegions(), [&](Region &branch) {
    Value yielded = tf::yieldOf(branch)->getOperand(cast<OpResult>(value).getResultNumber());
    return isRanked(yielded) ? exceedsDelegate(source, yielded) : mayHideHighRank(yielded);
  });
}

/// Where a rank that is too high looks unknown, the delegate takes the op and then fails the model.
static Outcome refuseHiddenRank(TableOp op, Emitter &) {
  bool isHidden = mayHideHighRank(op.getResult()) ||
                  (isFloat(op.getResult()) && llvm::any_of(op->getOperands(), mayHideHighRank));
  return isHidden ? fail("{0}", Rules::kUnknownRank) : Outcome();
}

void addHighRankRules(Lowerings &rules) {
  rules.decompose.add(transposeStepwise);
  rules.decompose.add<tf::SliceOp, tf::StridedSliceOp>(sliceStepwise);
  rules.decompose.add<tf::PadOp, tf::PadV2Op>(padStepwise);
  rules.decompose.add<tf::BatchMatMulOp, tf::BatchMatMulV2Op, tf::BatchMatMulV3Op>(mergeBatchAxes);
  rules.decompose.add(selectFlatRows);
  rules.decompose.add(softmaxOfRows);
  rules.decompose.add<tf::SumOp, tf::MeanOp, tf::MaxOp, tf::MinOp>(reduceStepwise);
  rules.decompose.add(concatOfViews);
  rules.decompose.add(splitView);
  for (const OpSpec &spec : tf::kOps)
    if (spec.has(OpSpec::Elementwise))
      rules.tune.anyRank.add(spec, refuseHiddenRank);
}

} // namespace skerry::legalize
