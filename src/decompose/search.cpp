// Ops that search, rank and count elements.
#include "decompose/families.h"

#include <numeric>

namespace skerry::decompose {

using namespace tf;

std::pair<Term, Term> sortFalling(Term x, Value count) {
  Emitter &e = *x.emitter;
  SmallVector<Value> sorted = e.makeAll(TopKV2Op::spec(),
                                        {UnrankedTensorType::get(getElementTypeOrSelf(x)),
                                         UnrankedTensorType::get(getElementTypeOrSelf(count))},
                                        {x, count});
  return {e.term(sorted[0]), e.term(sorted[1])};
}

/// How many elements of each sorted row come before each of that row's values.
static Outcome bound(TableOp op, Emitter &e) {
  Term sorted = e.term(op.getOperand(0)), values = e.term(op.getOperand(1));
  auto comesBefore = [&](Term element, Value value) {
    if (isa<LowerBoundOp>(op.getOperation()))
      return apply<LessOp>(element, value);
    // Not `<=`, since TensorFlow puts a NaN behind all elements.
    return apply<LogicalNotOp>(apply<GreaterOp>(element, value));
  };
  constexpr int64_t kLongestToScan = 64;
  int64_t length = shapeOf(sorted)[1];
  if (length <= kLongestToScan) {
    Term isBefore = comesBefore(e.expandDims(sorted, 1), e.expandDims(values, 2));
    return e.make<SumOp>({e.cast(isBefore, dtypeOf(op.getResult())), e.integer(2)});
  }
  // A binary search, unrolled. The answer is always within `remaining` places from `first`.
  Term first = e.make<FillOp>({e.shape(values), e.integer(0)});
  for (int64_t remaining = length + 1; remaining > 1; remaining -= remaining / 2) {
    Term probe = first + e.integer(remaining / 2 - 1);
    Term element = e.make<GatherV2Op>({sorted, probe, e.integer(1)}, {{"batch_dims", int64_t{1}}});
    first = e.select(comesBefore(element, values), probe + 1.0, first);
  }
  return e.cast(first, dtypeOf(op.getResult()));
}

static Outcome inTopK(InTopKV2Op op, Emitter &e) {
  Term scores = e.term(op.getPredictions()), targets = e.term(op.getTargets());
  Term last = e.cast(e.size(scores, 1) - 1.0, dtypeOf(targets));
  Term clamped = apply<MaximumOp>(apply<MinimumOp>(targets, last), 0.0);
  Term own = e.make<GatherV2Op>({scores, e.expandDims(clamped, 1), e.integer(1)},
                                {{"batch_dims", int64_t{1}}});
  Term better =
      e.make<SumOp>({e.cast(apply<GreaterOp>(scores, own), dtypeOf(targets)), e.integer(1)});
  Term isValid = apply<LogicalAndOp>(apply<EqualOp>(clamped, targets),
                                     e.make<AllOp>({apply<IsFiniteOp>(scores), e.integer(1)}));
  return apply<LogicalAndOp>(apply<LessOp>(better, op.getK()), isValid);
}

static Outcome uniqueWithCounts(UniqueWithCountsOp op, Emitter &e) {
  SmallVector<Value> results =
      e.makeAll(UniqueOp::spec(), op->getResults().drop_back().getTypes(), op.getX());
  Term ones = e.make<FillOp>({e.shape(op.getX()), e.integer(1)});
  results.push_back(e.cast(e.make<UnsortedSegmentSumOp>({ones, results[1], e.size(results[0], 0)}),
                           dtypeOf(op.getCount())));
  return results;
}

static Outcome invertPermutation(InvertPermutationOp op, Emitter &e) {
  Term count = e.size(op.getX(), 0);
  return e.cast(e.make<UnsortedSegmentSumOp>({e.range(count), op.getX(), count}),
                dtypeOf(op.getX()));
}

static Outcome nthElement(NthElementOp op, Emitter &e) {
  Term input = e.term(op.getInput()), n = e.term(op.getN());
  Term count = op.getReverse() ? n + 1.0 : e.size(input, rankOf(input) - 1) - n;
  return e.gather(sortFalling(input, count).first, count - 1.0, -1);
}

static Outcome listDiff(ListDiffOp op, Emitter &e) {
  // The added column keeps the sum from being over nothing.
  Term matches =
      e.make<PadOp>({e.cast(apply<EqualOp>(e.expandDims(op.getX(), 1), op.getY()), DType::I32),
                     e.paddings({0, 0, 0, 1})});
  Term isAbsent = apply<EqualOp>(e.make<SumOp>({matches, e.integer(1)}), 0.0);
  Term places = e.make<WhereOp>(isAbsent);
  return SmallVector<Value>{e.make<GatherNdOp>({op.getX(), places}),
                            e.cast(e.reshape(places, Ints{-1}), dtypeOf(op.getIdx()))};
}

/// Each row has a further bin, for the values that are too large to count.
static Outcome bincount(TableOp op, Emitter &e) {
  Term given = e.term(op.getOperand(1)), size = e.cast(given, DType::I32);
  Term bins = e.cast(apply<MinimumOp>(e.term(op.getOperand(0)), given), DType::I32),
       rows = e.integer(1);
  if (rankOf(op.getResult()) == 2) {
    rows = e.size(bins, 0);
    bins = bins + e.expandDims(e.range(rows) * (size + 1.0), 1);
  }
  bins = e.reshape(bins, Ints{-1});
  bool isBinary = op.get<bool>("binary_output");
  Term weights = isBinary || llvm::is_contained(shapeOf(op.getOperand(2)), 0)
                     ? apply<OnesLikeOp>(bins)
                     : e.reshape(op.getOperand(2), Ints{-1});
  if (!isBinary && !hasStaticShape(op.getOperand(2))) { // if they turn out empty, the ones count
    Term ones = e.cast(apply<OnesLikeOp>(bins), dtypeOf(weights));
    weights = e.make<SliceOp>({e.make<ConcatV2Op>({weights, ones, e.integer(0)}), e.integers({0}),
                               e.vector({e.size(bins, 0)})});
  }
  Term sums = e.make<UnsortedSegmentSumOp>({weights, bins, rows * (size + 1.0)});
  sums = e.make<SliceOp>(
      {e.reshape(sums, {rows, size + 1.0}), e.integers({0, 0}), e.vector({rows, size})});
  sums = e.cast(isBinary ? apply<MinimumOp>(sums, 1.0) : sums, dtypeOf(op.getResult()));
  return rankOf(op.getResult()) == 2 ? sums : e.squeeze(sums, 0);
}

/// The smallest float in each bin but the first, and then infinity. TensorFlow finds a value's bin
/// in double precision, so arithmetic in float32 would misplace the values at an edge.
static SmallVector<float> findBinEdges(double low, double high, int64_t bins) {
  auto count = static_cast<double>(bins);
  double step = high / count - low / count;
  SmallVector<float> edges;
  for (int64_t bin = 1; bin < bins; ++bin) {
    auto below = static_cast<float>(low), edge = static_cast<float>(high);
    while (std::nextafter(below, edge) != edge) {
      float middle = std::midpoint(below, edge);
      if ((middle - low) / step >= static_cast<double>(bin))
        edge = middle;
      else
        below = middle;
    }
    edges.push_back(edge);
  }
  edges.push_back(HUGE_VALF);
  return edges;
}

static Outcome histogram(HistogramFixedWidthOp op, Emitter &e) {
  constexpr int64_t kMostBins = 1 << 16;
  constexpr double kLargestExactInteger = 1 << 24;
  Value values = op.getValues();
  std::optional<double> low = findUniform(e.gather(op.getValueRange(), e.integer(0))),
                        high = findUniform(e.gather(op.getValueRange(), e.integer(1)));
  std::optional<int64_t> bins = findInt(op.getNbins());
  if (!low || !high || !(*low < *high) || !std::isfinite(*high - *low))
    return fail("its range is not two finite constants in rising order");
  if (!bins || *bins < 1 || *bins > kMostBins)
    return fail("its number of bins is not a constant from 1 to {0}", kMostBins);
  bool fitsFloat32 = isFloat(values) ? dtypeOf(values) == DType::F32
                                     : std::max(-*low, *high) <= kLargestExactInteger;
  if (!fitsFloat32)
    return fail("float32 cannot hold the values in its range");

  // The last edge only keeps the list from being empty, and no value may reach it.
  Term clamped = apply<MinimumOp>(e.cast(values, DType::F32), *high);
  Attribute edges = Builder(e.getContext()).getF32ArrayAttr(findBinEdges(*low, *high, *bins));
  Term noWeights = e.constant(Tensor::zeros(dtypeOf(op.getOut()), {0}));
  return e.make<BincountOp>(
      {e.make<BucketizeOp>(clamped, {{"boundaries", edges}}), op.getNbins(), noWeights});
}

static Outcome unravelIndex(UnravelIndexOp op, Emitter &e) {
  Term dims = e.term(op.getDims());
  Term strides = e.make<CumprodOp>({dims, e.integer(0)}, {{"exclusive", true}, {"reverse", true}});
  if (rankOf(op.getIndices()) == 1) {
    dims = e.expandDims(dims, 1);
    strides = e.expandDims(strides, 1);
  }
  return apply<FloorModOp>(apply<FloorDivOp>(e.term(op.getIndices()), strides), dims);
}

static Outcome topK(TopKOp op, Emitter &e) {
  return e.become<TopKV2Op>({op.getInput(), e.integer(op.getK())});
}

static Outcome approximateTopK(ApproxTopKOp op, Emitter &e) {
  int64_t axis = op.getReductionDimension();
  if (!op.getIsMaxK() || !op.getAggregateToTopk() ||
      (axis != -1 && !hasRank(op.getInput(), axis + 1)))
    return fail("it converts only for the k largest elements along the last axis");
  return e.become<TopKV2Op>({op.getInput(), e.integer(op.getK())});
}

void addSearchDecompositions(Rules &rules) {
  rules.add<LowerBoundOp, UpperBoundOp>(bound);
  rules.add(inTopK);
  rules.add(uniqueWithCounts);
  rules.add(invertPermutation);
  rules.add(nthElement);
  rules.add(listDiff);
  rules.add<BincountOp, DenseBincountOp>(bincount);
  rules.add(histogram);
  rules.add(unravelIndex);
  rules.anyRank.add(topK);
  rules.anyRank.add(approximateTopK);
}

} // namespace skerry::decompose
