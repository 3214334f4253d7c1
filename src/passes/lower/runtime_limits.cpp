// The one place that works around what TFLite's kernels do not take. The limits themselves stand
// with each op in its table.
#include "dialects/tfl/builtin.h"
#include "passes/lower/lowering.h"
#include "passes/lower/slicing.h"

namespace skerry::lower {

/// A type that holds every value of `dtype`, and computes as TensorFlow does for it.
static std::optional<DType> widen(DType dtype) {
  if (dtype == DType::F16)
    return DType::F32;
  if (dtype == DType::Bool || (kIntegers.contains(dtype) && sizeOf(dtype) < 4))
    return DType::I32;
  return std::nullopt;
}

static DType widened(const ArgSpec &arg, Value value) {
  DType dtype = dtypeOf(value), wide = widen(dtype).value_or(dtype);
  return !arg.types.contains(dtype) && arg.types.contains(wide) ? wide : dtype;
}

/// Keeps an op that no wider type can save from being made, so that its `tf` op stays for Flex.
static std::optional<std::string> vetTypes(Operation *op) {
  if (!tfl::Builtin::of(op))
    return std::nullopt;
  bool canRun = true;
  tfl::forEachValue(TableOp(op), [&](const ArgSpec &arg, Value value) {
    canRun &= arg.types.empty() || arg.types.contains(widened(arg, value));
  });
  return canRun ? std::nullopt : tfl::findRuntimeObstacle(TableOp(op));
}

/// Runs the op in a wider type, between casts.
static Outcome widenTypes(TableOp op, Emitter &e) {
  const OpSpec &spec = op.getSpec();
  SmallVector<Value> operands;
  SmallVector<Type> types;
  for (auto [index, arg] : llvm::enumerate(spec.operands))
    for (Value operand : op.getOperandGroup(index))
      operands.push_back(e.cast(operand, widened(arg, operand)));
  for (auto [index, arg] : llvm::enumerate(spec.results))
    for (Value result : op.getResultGroup(index))
      types.push_back(
          makeTensorType(findShape(result), toElementType(e.getContext(), widened(arg, result))));
  if (llvm::equal(operands, op->getOperands()) &&
      llvm::equal(TypeRange(types), op->getResultTypes(),
                  [](Type a, Type b) { return toDType(a) == toDType(b); }))
    return {};
  SmallVector<Value> results = e.makeAll(spec, types, operands, {}, op);
  for (auto [result, original] : llvm::zip(results, op->getResults()))
    result = e.cast(result, dtypeOf(original));
  return results;
}

/// Broadcasts the operands explicitly and runs the op on vectors.
static Outcome flattenBroadcast(TableOp op, Emitter &e) {
  if (!tfl::broadcastsTooFar(op) || isa<tfl::SelectOp>(op.getOperation()))
    return {};
  Value whole = op.getOperand(0);
  for (Value operand : op->getOperands().drop_front())
    whole = e.broadcastWith(whole, operand);
  SmallVector<Value> vectors;
  for (Value operand : op->getOperands()) {
    bool isOneElement = llvm::all_of(shapeOf(operand), [](int64_t size) { return size == 1; });
    vectors.push_back(
        e.reshape(isOneElement ? operand : e.broadcastWith(operand, whole), Ints{-1}));
  }
  Shape flat = {product(toDims(shapeOf(op.getResult()))).value()};
  Value result = e.makeAll(op.getSpec(), makeTensorType(flat, getElementTypeOrSelf(op.getResult())),
                           vectors, {}, op)
                     .front();
  return e.reshape(result, e.sizes(whole));
}

// An op on a tensor of too high a rank works on one axis at a time, with the axes around it merged.

template <typename Lowered>
static bool exceedsRankOf(Value value) {
  return rankOf(value) > tfl::Builtin::of(Lowered::spec())->maxRank;
}

/// Applies `change` to axis 1 of `value`, seen as [before, axis, after].
static Term alongAxis(Value value, int64_t axis, Emitter &e, function_ref<Value(Term)> change) {
  SmallVector<Value> sizes = e.sizes(value);
  Value changed = change(e.reshape(value, {e.size(value, axesBetween(0, axis)), sizes[axis],
                                           e.size(value, axesBetween(axis + 1, rankOf(value)))}));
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

static Outcome sliceStepwise(TableOp op, Emitter &e) {
  Value value = op.getOperand(0);
  if (!exceedsRankOf<tfl::StridedSliceOp>(value))
    return {};
  std::optional<SlicePlan> plan = SKERRY_TRY(e.getShapes().withOperands(
      op, [&](const OperandFacts &in) { return SlicePlan::of(op, in); }));
  if (!plan || !llvm::all_of(plan->axes, std::mem_fn(&AxisRange::isStatic)))
    return {};
  auto bound = [](std::optional<Dim> dim) {
    return dim ? std::optional(std::clamp<int64_t>(dim->value(), -INT32_MAX, INT32_MAX))
               : std::nullopt;
  };
  for (auto [axis, range] : llvm::enumerate(plan->axes))
    if (!range.isWhole())
      value = alongAxis(value, axis, e, [&](Term view) {
        return e.slice(view, 1, bound(range.begin), bound(range.getEnd()), range.step.value());
      });
  return restoreAxes(value, *plan, /*dropsAxes=*/true, e);
}

static Outcome padStepwise(TableOp op, Emitter &e) {
  Value value = op.getOperand(0);
  std::optional<Ints> pads = findInts(op.getOperand(1));
  if (!pads || !exceedsRankOf<tfl::PadOp>(value))
    return {};
  SmallVector<Value> operands(op->getOperands());
  for (int64_t axis = 0; axis < rankOf(value); ++axis)
    if (int64_t before = (*pads)[2 * axis], after = (*pads)[2 * axis + 1]; before || after)
      value = alongAxis(value, axis, e, [&](Term view) {
        operands[0] = view;
        operands[1] = e.paddings({0, 0, before, after, 0, 0});
        return e.remake(op, operands);
      });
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
  SmallVector<Value> stacks;
  for (Value operand : op->getOperands()) {
    Term spread = e.make<tf::BroadcastToOp>({operand, e.concat({batch, matrixOf(operand)}, 0)});
    stacks.push_back(
        e.make<tf::ReshapeOp>({spread, e.concat({e.integers(-1), matrixOf(operand)}, 0)}));
  }
  Term products = e.remake(op, stacks);
  return e.make<tf::ReshapeOp>({products, e.concat({batch, matrixOf(products)}, 0)});
}

void addRuntimeLimitRules(Lowerings &rules) {
  rules.decompose.add(transposeStepwise);
  rules.decompose.add<tf::SliceOp, tf::StridedSliceOp>(sliceStepwise);
  rules.decompose.add<tf::PadOp, tf::PadV2Op>(padStepwise);
  rules.decompose.add<tf::BatchMatMulOp, tf::BatchMatMulV2Op, tf::BatchMatMulV3Op>(mergeBatchAxes);

  rules.legalize.vet = vetTypes;
  Rules::Function flatten = flattenBroadcast;
  Rules::Function widen = [](TableOp op, Emitter &e) {
    return tfl::findRuntimeObstacle(op) ? widenTypes(op, e) : Outcome();
  };
  for (const OpSpec &spec : tfl::kOps) {
    const tfl::Builtin *builtin = tfl::Builtin::of(spec);
    if (builtin && builtin->maxBroadcastRank != kMaxRank)
      rules.legalize.add(spec, flatten);
    if (builtin && spec.regionCount == 0)
      rules.legalize.anyRank.add(spec, widen);
  }
}

} // namespace skerry::lower
