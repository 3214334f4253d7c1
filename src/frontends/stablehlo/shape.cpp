// The ops that make, move, repeat, pad or slice elements.
#include "frontends/stablehlo/lowering.h"
#include "kernels/slicing.h"

namespace skerry::stablehlo {

Ints findOtherAxes(ArrayRef<int64_t> axes, int64_t rank) {
  return Ints(llvm::make_filter_range(
      axesBetween(0, rank), [&](int64_t axis) { return !llvm::is_contained(axes, axis); }));
}

Ints withOtherAxes(ArrayRef<int64_t> first, int64_t rank) {
  Ints order(first);
  order.append(findOtherAxes(first, rank));
  return order;
}

Term joinAxes(Term operand, ArrayRef<int64_t> axes) {
  Emitter &e = *operand.emitter;
  Term moved = e.transpose(operand, withOtherAxes(axes, rankOf(operand)));
  SmallVector<Value> sizes = e.sizes(moved, std::ssize(axes));
  sizes.insert(sizes.begin(), e.size(operand, axes));
  return e.reshape(moved, sizes);
}

Term skipBroadcast(Term value) {
  auto op = value.getDefiningOp<tf::BroadcastToOp>();
  return op && isRanked(op.getInput()) ? value.emitter->term(op.getInput()) : value;
}

Term broadcastLazily(Term value, Term shape) {
  Emitter &e = *value.emitter;
  std::optional<Ints> sizes = findInts(shape);
  if (sizes && shapeOf(value) == ArrayRef(*sizes))
    return value;
  // The shape rule finds what is known of dynamic sizes, or what is wrong with static ones.
  if (!sizes || !checkedElementCount(*sizes) || !keepsShape(value, *sizes))
    return e.make<tf::BroadcastToOp>({value, shape});
  return e.term(declare<tf::BroadcastToOp>(e, makeTensorType(sizes, getElementTypeOrSelf(value)),
                                           {value, shape})
                    .getResult());
}

/// An element of a vector of sizes, as int32. What was joined from scalars is taken apart again, so
/// that the static ones among them show.
static Term takeSize(Term vector, int64_t index, int depth = 4) {
  Emitter &e = *vector.emitter;
  Operation *op = rankOf(vector) == 1 && depth > 0 ? vector.getDefiningOp() : nullptr;
  if (isa_and_present<tf::PackOp>(op))
    return e.cast(op->getOperand(index), DType::I32);
  auto takeFrom = [&](Value operand) {
    return hasRank(operand, 0) ? e.term(operand) : takeSize(e.term(operand), index, depth - 1);
  };
  auto isOfSizes = [&](Value operand) {
    return dtypeOf(operand) == DType::I32 &&
           (hasRank(operand, 0) ||
            operand.getType() ==
                makeTensorType(Shape(shapeOf(vector)), getElementTypeOrSelf(operand)));
  };
  if (op && llvm::all_of(op->getOperands(), isOfSizes)) {
    if (isa<tf::CastOp>(op) && dtypeOf(vector) == DType::I64)
      return takeFrom(op->getOperand(0));
    if (isa<tf::AddV2Op, tf::SubOp, tf::MinimumOp, tf::MaximumOp>(op))
      return e.remake(op, {takeFrom(op->getOperand(0)), takeFrom(op->getOperand(1))});
  }
  Term flat = e.reshape(e.cast(vector, DType::I32), Ints{-1});
  return e.reshape(e.slice(flat, 0, index, index + 1), Ints());
}

Expected<SmallVector<Value>> splitSizes(Term vector, int64_t count) {
  if (!holdsIntegers(vector) || checkedElementCount(shapeOf(vector)) != count)
    return mismatch();
  return llvm::map_to_vector(llvm::seq(count),
                             [&](int64_t index) -> Value { return takeSize(vector, index); });
}

Term countAlong(Value size, int64_t axesAfter, Emitter &e) {
  Ints shape(axesAfter + 1, 1);
  shape.front() = findInt(size).value_or(-1);
  return e.reshape(e.range(size), shape);
}

Term padEdges(Term value, ArrayRef<Value> edges, Value filler) {
  Emitter &e = *value.emitter;
  SmallVector<Value> added;
  for (Value edge : edges)
    added.push_back(apply<tf::MaximumOp>(e.term(edge), 0.0));
  if (llvm::any_of(added, [](Value edge) { return findInt(edge) != 0; })) {
    Term paddings = e.reshape(e.vector(added), Ints{rankOf(value), 2});
    value = findUniform(filler) == 0.0 ? e.make<tf::PadOp>({value, paddings})
                                       : e.make<tf::PadV2Op>({value, paddings, filler});
  }
  SmallVector<Value> begin, sizes;
  bool crops = false;
  for (int64_t axis : llvm::seq(rankOf(value))) {
    Term low = e.term(added[2 * axis]) - edges[2 * axis];
    Term high = e.term(added[2 * axis + 1]) - edges[2 * axis + 1];
    begin.push_back(low);
    sizes.push_back(findInt(high) == 0 ? e.integer(-1) : e.size(value, axis) - low - high);
    crops |= findInt(low) != 0 || findInt(high) != 0;
  }
  return crops ? e.make<tf::SliceOp>({value, e.vector(begin), e.vector(sizes)}) : value;
}

Term padEdges(Term value, ArrayRef<int64_t> edges, Value filler) {
  auto toScalar = [&](int64_t edge) -> Value { return value.emitter->integer(edge); };
  return padEdges(value, llvm::map_to_vector(edges, toScalar), filler);
}

Term padInterior(Term value, ArrayRef<int64_t> gaps, Value filler) {
  Emitter &e = *value.emitter;
  for (auto [index, gap] : llvm::enumerate(gaps)) {
    auto axis = static_cast<int64_t>(index);
    if (gap == 0 || shapeOf(value)[axis] == 0 || shapeOf(value)[axis] == 1)
      continue;
    SmallVector<Value> sizes = e.sizes(value);
    Term lines = e.reshape(value, {e.size(value, axesBetween(0, axis + 1)), e.integer(1),
                                   e.size(value, axesBetween(axis + 1, rankOf(value)))});
    sizes[axis] = e.term(sizes[axis]) * e.integer(gap + 1);
    value = e.slice(e.reshape(padEdges(lines, Ints{0, 0, 0, gap, 0, 0}, filler), sizes), axis,
                    std::nullopt, -gap);
  }
  return value;
}

bool isSamePadding(int64_t size, int64_t window, int64_t stride, int64_t low, int64_t high) {
  if (size == kDynamicDim && stride > 1)
    return false;
  int64_t last = size == kDynamicDim ? 1 : (size + stride - 1) % stride + 1;
  int64_t total = std::max<int64_t>(window - last, 0);
  return low == total / 2 && high == total - low;
}

static Outcome lowerConstant(ConstantOp op, Emitter &e) {
  std::optional<Tensor> tensor = toTensor(op.getValue());
  if (!tensor)
    return fail("it has no data that fits its type\nWrite the model with all its constants.");
  auto splat = dyn_cast<SplatElementsAttr>(op.getValue());
  bool mayBeSizes = holdsIntegers(op.getResult()) && tensor->count() <= kMaxRank;
  if (!splat || tensor->rank() == 0 || mayBeSizes)
    return e.constant(*tensor);
  Tensor element = *toTensor(splat.resizeSplat(splat.getType().clone(ArrayRef<int64_t>())));
  return broadcastLazily(e.constant(element), e.integers(tensor->shape()));
}

/// `value` once more, if it is a short formula of reductions along `axes`, which now keep those.
static Value keepReducedAxes(Value value, ArrayRef<int64_t> axes, Emitter &e, int depth = 5) {
  Operation *op = value.getDefiningOp();
  if (isa_and_present<tf::SumOp, tf::MaxOp, tf::MinOp>(op))
    return !TableOp(op).get<bool>("keep_dims") && findInts(op->getOperand(1)) == Ints(axes)
               ? e.remake(op, op->getOperands(), {{"keep_dims", true}})
               : Value();
  if (!op || depth == 0 || rankOf(value) == 0 || !tf::isTfOp(op) ||
      (!isElementwise(op) && !isa<tf::SelectV2Op>(op)))
    return nullptr;
  SmallVector<Value> operands = op->getOperands();
  for (Value &operand : operands)
    if (!hasRank(operand, 0))
      operand =
          hasRank(operand, rankOf(value)) ? keepReducedAxes(operand, axes, e, depth - 1) : nullptr;
  return llvm::is_contained(operands, nullptr) ? Value() : e.remake(op, operands);
}

/// `value` with axes of size 1 at `added`, which are in order.
static Term addUnitAxes(Term value, ArrayRef<int64_t> added) {
  Emitter &e = *value.emitter;
  if (Value kept = added.empty() ? nullptr : keepReducedAxes(value, added, e))
    return e.term(kept);
  if (llvm::count(shapeOf(value), kDynamicDim) > 1) {
    for (int64_t axis : added)
      value = e.expandDims(value, axis);
    return value;
  }
  Shape shape(shapeOf(value));
  for (int64_t axis : added)
    shape.insert(shape.begin() + axis, 1);
  llvm::replace(shape, kDynamicDim, int64_t{-1});
  return added.empty() ? value : e.reshape(value, shape);
}

/// The sizes of the result of `op`: those of its type, and else of its last operand if it has that.
static Expected<SmallVector<Value>> readResultSizes(TableOp op, bool hasOperand, Emitter &e) {
  ArrayRef<int64_t> shape = shapeOf(op.getResult());
  if (!hasOperand && !isStatic(shape))
    return mismatch();
  SmallVector<Value> sizes(shape.size());
  if (hasOperand)
    sizes = SKERRY_TRY(splitSizes(e.term(op->getOperands().back()), std::ssize(shape)));
  for (auto [size, known] : llvm::zip(sizes, shape))
    if (known != kDynamicDim)
      size = e.integer(known);
  return sizes;
}

static Outcome lowerBroadcast(TableOp op, Emitter &e) {
  int64_t rank = rankOf(op.getResult()), given = rankOf(op.getOperand(0));
  Ints targets = isa<BroadcastOp>(op.getOperation()) && rank >= given
                     ? axesBetween(rank - given, rank)
                     : SKERRY_TRY(readAxes(op, "broadcast_dimensions", rank));
  if (std::ssize(targets) != given)
    return mismatch();
  SmallVector<Value> sizes = SKERRY_TRY(readResultSizes(op, op->getNumOperands() > 1, e));
  Term value = skipBroadcast(e.term(op.getOperand(0)));
  bool repeatsNothing =
      value == op.getOperand(0) && hasStaticShape(value) &&
      checkedElementCount(shapeOf(op.getResult())) == elementCount(shapeOf(value));
  targets.erase(targets.begin(), targets.end() - rankOf(value));
  Ints order = axesBetween(0, rankOf(value));
  llvm::sort(order, [&](int64_t left, int64_t right) { return targets[left] < targets[right]; });
  value = e.transpose(value, order);
  llvm::sort(targets);

  // The axes in front need not be added, and without them a bias stays a vector.
  Ints added = findOtherAxes(targets, rank);
  int64_t front = repeatsNothing && !isConstant(value) && rankOf(value) > 1 ? 0
                  : targets.empty()                                         ? rank
                                                                            : targets.front();
  llvm::erase_if(added, [&](int64_t axis) { return axis < front; });
  for (int64_t &axis : added)
    axis -= front;
  value = addUnitAxes(value, added);
  while (isConstant(value) && rankOf(value) > 0 && shapeOf(value).front() == 1)
    value = e.squeeze(value, 0);
  return broadcastLazily(value, e.vector(sizes));
}

static Outcome lowerIota(TableOp op, Emitter &e) {
  int64_t rank = rankOf(op.getResult()), axis = SKERRY_TRY(readAxis(op, "iota_dimension", rank));
  SmallVector<Value> sizes = SKERRY_TRY(readResultSizes(op, op->getNumOperands() > 0, e));
  Term line = e.cast(countAlong(sizes[axis], rank - 1 - axis, e), dtypeOf(op.getResult()));
  return rank == 1 ? line : broadcastLazily(line, e.vector(sizes));
}

static Outcome lowerReshape(TableOp op, Emitter &e) {
  SmallVector<Value> sizes = SKERRY_TRY(readResultSizes(op, op->getNumOperands() > 1, e));
  Term value = e.term(op.getOperand(0)), source = skipBroadcast(value);
  if (source != value && rankOf(source) == 0)
    return broadcastLazily(source, e.vector(sizes));
  return e.reshape(value, sizes);
}

/// The scalar that the vector `value` of one element was made from, or null.
static Value findScalar(Value value, Emitter &e) {
  if (shapeOf(value) != ArrayRef<int64_t>(1))
    return nullptr;
  if (isConstant(value))
    return e.reshape(value, Ints());
  Operation *op = value.getDefiningOp();
  return isa_and_present<tf::ReshapeOp, tf::BroadcastToOp>(op) && hasRank(op->getOperand(0), 0)
             ? op->getOperand(0)
             : nullptr;
}

static Outcome lowerConcatenate(ConcatenateOp op, Emitter &e) {
  int64_t axis = SKERRY_TRY(readAxis(op, "dimension", rankOf(op.getResult())));
  if (!llvm::all_equal(llvm::map_range(op->getOperands(), [](Value x) { return dtypeOf(x); })))
    return mismatch();
  auto scalars = llvm::map_to_vector(op->getOperands(), [&](Value x) { return findScalar(x, e); });
  return llvm::is_contained(scalars, nullptr) ? e.concat(op->getOperands(), axis)
                                              : e.vector(scalars);
}

static Outcome lowerPad(TableOp op, Emitter &e) {
  Term value = e.term(op.getOperand(0));
  Value filler = op.getOperand(1);
  int64_t rank = rankOf(value);
  if (rankOf(filler) > 0 || dtypeOf(filler) != dtypeOf(value))
    return mismatch();
  SmallVector<Value> lows, highs, edges;
  std::optional<Ints> gaps;
  if (isa<PadOp>(op.getOperation())) {
    lows = SKERRY_TRY(
        splitSizes(e.integers(SKERRY_TRY(readList(op, "edge_padding_low", rank))), rank));
    highs = SKERRY_TRY(
        splitSizes(e.integers(SKERRY_TRY(readList(op, "edge_padding_high", rank))), rank));
    gaps = SKERRY_TRY(readList(op, "interior_padding", rank, 0));
  } else {
    lows = SKERRY_TRY(splitSizes(e.term(op.getOperand(2)), rank));
    highs = SKERRY_TRY(splitSizes(e.term(op.getOperand(3)), rank));
    gaps = findInts(e.vector(SKERRY_TRY(splitSizes(e.term(op.getOperand(4)), rank))));
  }
  if (!gaps || llvm::any_of(*gaps, [](int64_t gap) { return gap < 0; }))
    return fail("its interior padding is not constant\nFix the sizes of the inputs with --input.");
  for (auto [low, high] : llvm::zip(lows, highs))
    edges.append({low, high});
  return padEdges(padInterior(value, *gaps, filler), edges, filler);
}

static Outcome lowerSlice(SliceOp op, Emitter &e) {
  int64_t rank = rankOf(op.getOperand(0));
  Ints starts = SKERRY_TRY(readList(op, "start_indices", rank, 0));
  Ints limits = SKERRY_TRY(readList(op, "limit_indices", rank, 0));
  Ints strides = SKERRY_TRY(readList(op, "strides", rank, 1));
  if (rank == 0)
    return op.getOperand(0);
  return e.make<tf::StridedSliceOp>(
      {op.getOperand(0), e.integers(starts), e.integers(limits), e.integers(strides)});
}

static Outcome lowerRealDynamicSlice(RealDynamicSliceOp op, Emitter &e) {
  SmallVector<Value> operands = {op.getOperand(0)};
  for (Term vector : toTerms(op->getOperands().drop_front(), e))
    operands.push_back(e.vector(SKERRY_TRY(splitSizes(vector, rankOf(op.getOperand(0))))));
  // JAX gives the end of a dynamic slice as its start plus its size.
  auto end = op.getLimit().getDefiningOp<tf::AddV2Op>();
  if (!end || end.getX() != op.getStart() || findUniform(operands.back()) != 1)
    return e.make<tf::StridedSliceOp>(operands);
  Term sizes = e.vector(SKERRY_TRY(splitSizes(e.term(end.getY()), rankOf(op.getOperand(0)))));
  return e.make<tf::SliceOp>({operands[0], operands[1], sizes});
}

static Expected<Term> joinStarts(ValueRange starts, int64_t rank, Emitter &e) {
  if (std::cmp_not_equal(starts.size(), rank) ||
      !llvm::all_of(starts, [](Value start) { return holdsIntegers(start) && rankOf(start) == 0; }))
    return mismatch();
  return e.vector(SmallVector<Value>(llvm::map_range(toTerms(starts, e), toIndices)));
}

static Outcome lowerDynamicSlice(DynamicSliceOp op, Emitter &e) {
  Value input = op.getOperand(0);
  Term starts = SKERRY_TRY(joinStarts(op.getStartIndices(), rankOf(input), e));
  Ints sizes = SKERRY_TRY(readList(op, "slice_sizes", rankOf(input), 0));
  return e.make<tf::XlaDynamicSliceOp>({input, starts, e.integers(sizes)});
}

static Outcome lowerUpdateSlice(DynamicUpdateSliceOp op, Emitter &e) {
  Value input = op.getOperand(0), update = op.getUpdate();
  if (dtypeOf(input) != dtypeOf(update) || rankOf(input) != rankOf(update))
    return mismatch();
  return e.make<tf::XlaDynamicUpdateSliceOp>(
      {input, update, SKERRY_TRY(joinStarts(op.getStartIndices(), rankOf(input), e))});
}

static Outcome lowerTranspose(TransposeOp op, Emitter &e) {
  Ints order = SKERRY_TRY(readAxes(op, "permutation", rankOf(op.getOperand(0))));
  if (std::ssize(order) != rankOf(op.getOperand(0)))
    return invalid("permutation");
  return e.transpose(op.getOperand(0), order);
}

static Outcome lowerReverse(ReverseOp op, Emitter &e) {
  Ints axes = SKERRY_TRY(readAxes(op, "dimensions", rankOf(op.getOperand(0))));
  return axes.empty() ? op.getOperand(0)
                      : e.make<tf::ReverseV2Op>({op.getOperand(0), e.integers(axes)});
}

static Outcome lowerSize(GetDimensionSizeOp op, Emitter &e) {
  return e.size(op.getOperand(0), SKERRY_TRY(readAxis(op, "dimension", rankOf(op.getOperand(0)))));
}

static Outcome lowerBitcast(BitcastConvertOp op, Emitter &e) {
  DType from = dtypeOf(op.getOperand(0)), to = dtypeOf(op.getResult());
  if (from == to)
    return op.getOperand(0);
  if (from == DType::Bool || to == DType::Bool || isSubByte(from) || isSubByte(to))
    return fail("it splits bytes\nExport the model without that.");
  return e.make<tf::BitcastOp>(to, op.getOperand(0));
}

void addShapeRules(RuleSet &rules) {
  rules.add(lowerConstant);
  rules.add<BroadcastOp, BroadcastInDimOp, DynamicBroadcastInDimOp>(lowerBroadcast);
  rules.add<IotaOp, DynamicIotaOp>(lowerIota);
  rules.add<ReshapeOp, DynamicReshapeOp>(lowerReshape);
  rules.add<PadOp, DynamicPadOp>(lowerPad);
  rules.add(lowerConcatenate);
  rules.add(lowerSlice);
  rules.add(lowerRealDynamicSlice);
  rules.add(lowerDynamicSlice);
  rules.add(lowerUpdateSlice);
  rules.add(lowerTranspose);
  rules.add(lowerReverse);
  rules.add(lowerSize);
  rules.add(lowerBitcast);
  rules.add<OptimizationBarrierOp>(
      [](TableOp op, Emitter &) { return SmallVector<Value>(op->getOperands()); });
}

} // namespace skerry::stablehlo
