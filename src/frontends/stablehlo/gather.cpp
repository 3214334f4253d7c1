// Gathers and scatters. Both take the axes that they index as one, and work out a place on it for
// each row that they move. A gather clamps its starts, and a scatter drops a window that does not
// fit, as XLA does.
#include "frontends/stablehlo/lowering.h"

namespace skerry::stablehlo {

namespace {

/// `vectors` at one index of `axis`. They are often joined from their components just before.
Term takeComponent(Term vectors, int64_t axis, int64_t index) {
  Emitter &e = *vectors.emitter;
  auto joined = vectors.getDefiningOp<tf::ConcatV2Op>();
  if (joined && findInt(joined.getAxis()) == axis &&
      llvm::all_of(joined.getValues(),
                   [&](Value part) { return isRanked(part) && shapeOf(part)[axis] == 1; }))
    return e.term(joined.getValues()[index]);
  return e.slice(vectors, axis, index, index + 1);
}

/// Where the windows of a gather or a scatter start.
struct Starts {
  /// `names` are those of the op's attributes for the axes that the index vectors stand for, and
  /// for the batching axes of the operand and of the indices.
  static Expected<Starts> read(TableOp op, Term indices, int64_t operandRank,
                               std::array<StringRef, 3> names) {
    Emitter &e = *indices.emitter;
    int64_t vectorAxis = SKERRY_TRY(readAxis(op, "index_vector_dim", rankOf(indices) + 1));
    Starts starts{SKERRY_TRY(readAxes(op, names[0], operandRank))};
    Ints ofOperand = SKERRY_TRY(readAxes(op, names[1], operandRank));
    Ints ofIndices = SKERRY_TRY(readAxes(op, names[2], rankOf(indices)));
    bool hasVectors = vectorAxis < rankOf(indices);
    int64_t depth = hasVectors ? shapeOf(indices)[vectorAxis] : 1;
    if (!holdsIntegers(indices) || depth != std::ssize(starts.axes) ||
        ofOperand.size() != ofIndices.size() || llvm::is_contained(ofIndices, vectorAxis))
      return mismatch();

    for (int64_t index : llvm::seq(depth)) {
      Term part = toIndices(depth > 1 ? takeComponent(indices, vectorAxis, index) : indices);
      starts.values.push_back(hasVectors ? e.squeeze(part, vectorAxis) : part);
    }
    for (int64_t axis : findOtherAxes(vectorAxis, rankOf(indices)))
      starts.batch.push_back(e.size(indices, axis));
    starts.givenCount = starts.axes.size();
    for (auto [operandAxis, axis] : llvm::zip(ofOperand, ofIndices)) {
      if (llvm::is_contained(starts.axes, operandAxis))
        return mismatch();
      int64_t position = axis - (axis > vectorAxis);
      starts.axes.push_back(operandAxis);
      starts.values.push_back(
          countAlong(starts.batch[position], std::ssize(starts.batch) - 1 - position, e));
    }
    return starts;
  }

  /// Makes `axis` one that is indexed, from its beginning.
  void addZero(int64_t axis, Emitter &e) {
    axes.push_back(axis);
    values.push_back(e.integer(0));
  }

  /// The place of each row on the joined `axes` of `operand`. Its shape is the batch, and then the
  /// `windows` that are not null, which are one for each of the `axes`.
  Term findPlaces(Term operand, ArrayRef<Value> windows) const {
    Emitter &e = *operand.emitter;
    Term places = values.front();
    for (size_t index = 1; index < axes.size(); ++index)
      places = places * e.size(operand, axes[index]) + values[index];
    if (givenCount == 0)
      places = e.make<tf::BroadcastToOp>({places, e.vector(batch)});
    for (auto [index, window] : llvm::enumerate(windows))
      if (window)
        places = e.expandDims(places, rankOf(places)) +
                 e.range(window) * e.size(operand, ArrayRef(axes).drop_front(index + 1));
    return places;
  }

  Ints axes;             // of the operand
  Terms values;          // for each of those; they broadcast to the batch
  size_t givenCount = 0; // of the first, which come from the index vectors
  SmallVector<Value> batch;
};

/// The axes of a gather's result and of a scatter's updates, as labels: an axis of the operand for
/// one of a window, and a negative number for one of the batch.
struct Layout {
  static Expected<Layout> read(TableOp op, Value windows, int64_t operandRank, size_t batchRank,
                               std::array<StringRef, 3> names) {
    Ints windowAxes = SKERRY_TRY(readAxes(op, names[0], rankOf(windows)));
    Ints dropped = SKERRY_TRY(readAxes(op, names[1], operandRank));
    dropped.append(SKERRY_TRY(readAxes(op, names[2], operandRank)));
    Ints kept = findOtherAxes(dropped, operandRank);
    if (kept.size() != windowAxes.size() || !llvm::is_sorted(windowAxes) ||
        std::cmp_not_equal(rankOf(windows), kept.size() + batchRank))
      return mismatch();
    Layout layout;
    const int64_t *next = kept.begin();
    for (int64_t axis : llvm::seq(rankOf(windows))) {
      bool isOfWindow = llvm::is_contained(windowAxes, axis);
      layout.labels.push_back(isOfWindow ? *next++ : -1 - std::ssize(layout.batch));
      if (!isOfWindow)
        layout.batch.push_back(layout.labels.back());
    }
    return layout;
  }

  bool hasWindow(int64_t operandAxis) const { return llvm::is_contained(labels, operandAxis); }

  /// The batch, the windows along the `indexed` axes, and then those along the `others`.
  Ints listRows(ArrayRef<int64_t> indexed, ArrayRef<int64_t> others) const {
    Ints rows(batch);
    for (int64_t axis : llvm::concat<const int64_t>(indexed, others))
      if (hasWindow(axis))
        rows.push_back(axis);
    return rows;
  }

  Ints labels, batch;
};

Ints findOrder(ArrayRef<int64_t> from, ArrayRef<int64_t> to) {
  return Ints(
      llvm::map_range(to, [&](int64_t label) { return llvm::find(from, label) - from.begin(); }));
}

Outcome lowerGather(TableOp op, Emitter &e) {
  Term operand = e.term(op.getOperand(0));
  int64_t rank = rankOf(operand);
  Starts starts = SKERRY_TRY(
      Starts::read(op, e.term(op.getOperand(1)), rank,
                   {"start_index_map", "operand_batching_dims", "start_indices_batching_dims"}));
  Layout layout =
      SKERRY_TRY(Layout::read(op, op.getResult(), rank, starts.batch.size(),
                              {"offset_dims", "collapsed_slice_dims", "operand_batching_dims"}));
  Term given = op->getNumOperands() > 2
                   ? e.term(op.getOperand(2))
                   : e.integers(SKERRY_TRY(readList(op, "slice_sizes", rank, 0)));
  SmallVector<Value> sizes = SKERRY_TRY(splitSizes(given, rank));
  if (rank == 0)
    return e.make<tf::BroadcastToOp>({operand, e.vector(starts.batch)});
  for (size_t index : llvm::seq(starts.givenCount)) {
    int64_t axis = starts.axes[index];
    starts.values[index] = apply<tf::MinimumOp>(apply<tf::MaximumOp>(starts.values[index], 0.0),
                                                e.size(operand, axis) - sizes[axis]);
  }
  for (int64_t axis : findOtherAxes(starts.axes, rank))
    if (!layout.hasWindow(axis) || starts.axes.empty())
      starts.addZero(axis, e);

  Ints others = findOtherAxes(starts.axes, rank);
  SmallVector<Value> box = e.sizes(operand);
  for (int64_t axis : others)
    box[axis] = sizes[axis];
  if (!isStatic(shapeOf(operand)) || findInts(e.vector(box)) != Ints(shapeOf(operand)))
    operand = e.make<tf::SliceOp>({operand, e.integers(Ints(rank, 0)), e.vector(box)});
  Term places = starts.findPlaces(operand, llvm::map_to_vector(starts.axes, [&](int64_t axis) {
                                    return layout.hasWindow(axis) ? sizes[axis] : Value();
                                  }));
  Ints labels = layout.listRows(starts.axes, others);
  if (starts.axes.size() > 1)
    return e.transpose(e.gather(joinAxes(operand, starts.axes), places),
                       findOrder(labels, layout.labels));
  // The axes before the one that is indexed stay in front.
  auto rest = labels.end() - std::ssize(others);
  std::rotate(labels.begin(), rest, rest + starts.axes.front());
  return e.transpose(e.gather(operand, places, starts.axes.front()),
                     findOrder(labels, layout.labels));
}

/// Combines the rows `updates` into `rows` at `places`, which are -1 for those to drop.
Expected<Term> combineRows(Region &body, Term rows, Term places, Term updates) {
  Emitter &e = *rows.emitter;
  std::optional<kernels::Reduction> reduction = findReduction(body);
  Term count = e.size(rows, 0);
  if (reduction == kernels::Reduction::Sum)
    return rows + e.make<tf::UnsortedSegmentSumOp>({updates, places, count});
  if (reduction == kernels::Reduction::Product)
    return rows * e.make<tf::UnsortedSegmentProdOp>({updates, places, count});
  Operation &end = body.front().back();
  bool replaces = end.getNumOperands() == 1 && body.getNumArguments() == 2 &&
                  end.getOperand(0) == body.getArgument(1);
  if (!reduction && !replaces)
    return fail(
        "it combines by another function than set, add, multiply, min or max\nUse one of those.");

  // What is dropped goes to a further row.
  DType dtype = dtypeOf(rows), wide = dtype == DType::Bool ? DType::I32 : dtype;
  Ints edges(2 * rankOf(rows), 0);
  edges[1] = 1;
  SmallVector<Value> operands = {
      padEdges(e.cast(rows, wide), edges, e.number(0, wide)),
      e.expandDims(e.select(apply<tf::LessOp>(places, 0.0), count, places), 1),
      e.cast(updates, wide)};
  Term combined = replaces ? e.make<tf::TensorScatterUpdateOp>(operands)
                  : reduction == kernels::Reduction::Maximum
                      ? e.make<tf::TensorScatterMaxOp>(operands)
                      : e.make<tf::TensorScatterMinOp>(operands);
  return e.cast(e.slice(combined, 0, std::nullopt, -1), dtype);
}

Outcome lowerScatter(ScatterOp op, Emitter &e) {
  if (op->getNumOperands() != 3)
    return fail("it updates several tensors at once\nUpdate each by itself.");
  Term operand = e.term(op.getOperand(0)), updates = e.term(op.getOperand(2));
  int64_t rank = rankOf(operand);
  if (rank == 0 || dtypeOf(operand) != dtypeOf(updates))
    return fail(
        "skerry does not convert it for a scalar, or for two types\nExport it without that.");
  Starts starts = SKERRY_TRY(Starts::read(
      op, e.term(op.getOperand(1)), rank,
      {"scatter_dims_to_operand_dims", "input_batching_dims", "scatter_indices_batching_dims"}));
  Layout layout = SKERRY_TRY(
      Layout::read(op, updates, rank, starts.batch.size(),
                   {"update_window_dims", "inserted_window_dims", "input_batching_dims"}));
  auto findWindow = [&](int64_t axis) -> Value {
    return layout.hasWindow(axis) ? e.size(updates, findOrder(layout.labels, axis).front())
                                  : Value();
  };
  for (int64_t axis : findOtherAxes(starts.axes, rank))
    if (Value window = findWindow(axis);
        !window || findInt(window) != shapeOf(operand)[axis] || starts.axes.empty())
      starts.addZero(axis, e);

  std::optional<Term> fits;
  auto windows = llvm::map_to_vector(starts.axes, findWindow);
  for (size_t index : llvm::seq(starts.givenCount)) {
    Term last =
        e.size(operand, starts.axes[index]) - (windows[index] ? windows[index] : e.integer(1));
    Term clamped = apply<tf::MinimumOp>(apply<tf::MaximumOp>(starts.values[index], 0.0), last);
    Term isInside = apply<tf::EqualOp>(std::exchange(starts.values[index], clamped), clamped);
    fits = fits ? apply<tf::LogicalAndOp>(*fits, isInside) : isInside;
  }
  Term places = starts.findPlaces(operand, windows);
  while (fits && rankOf(*fits) < rankOf(places))
    fits = e.expandDims(*fits, rankOf(*fits));
  if (fits)
    places = e.select(*fits, places, e.integer(-1));

  Ints order = withOtherAxes(starts.axes, rank);
  updates = e.transpose(
      updates,
      findOrder(layout.labels, layout.listRows(starts.axes, findOtherAxes(starts.axes, rank))));
  Term rows = SKERRY_TRY(combineRows(op->getRegion(0), joinAxes(operand, starts.axes),
                                     e.reshape(places, Ints{-1}),
                                     joinAxes(updates, axesBetween(0, rankOf(places)))));
  return e.transpose(e.reshape(rows, permuted(e.sizes(operand), order)), inverseOf(order));
}

} // namespace

void addGatherRules(RuleSet &rules) {
  rules.add<GatherOp, DynamicGatherOp>(lowerGather);
  rules.add(lowerScatter);
}

} // namespace skerry::stablehlo
