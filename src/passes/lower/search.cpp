#include "passes/lower/lowering.h"

namespace skerry::lower {

using namespace tf;

/// How many elements of each sorted row come before each of that row's values.
static Outcome bound(TableOp op, Emitter &e) {
  Term sorted = e.term(op.getOperand(0)), values = e.term(op.getOperand(1));
  auto comesBefore = [&](Term element, Value value) {
    return isa<LowerBoundOp>(op.getOperation()) ? apply<LessOp>(element, value)
                                                : apply<LessEqualOp>(element, value);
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

static Outcome where(WhereOp op, Emitter &e) {
  Term input = e.term(op.getInput());
  return e.become<tfl::WhereOp>(dtypeOf(input) == DType::Bool ? input
                                                              : apply<NotEqualOp>(input, 0.0));
}

void addSearchRules(Lowerings &rules) {
  rules.decompose.add<LowerBoundOp, UpperBoundOp>(bound);
  rules.decompose.add(inTopK);
  rules.decompose.add(uniqueWithCounts);
  rules.decompose.add(invertPermutation);
  rules.legalize.add(where);
  rules.legalize.add<UniqueOp>(direct<tfl::UniqueOp>);
  rules.legalize.anyRank.add<BucketizeOp>(direct<tfl::BucketizeOp>);
}

} // namespace skerry::lower
