#include "passes/lower/lowering.h"

namespace skerry::lower {

using namespace tf;

template <typename Op>
static Outcome reduction(TableOp op, Emitter &e) {
  Value input = op.getOperand(0);
  std::optional<Ints> axes = findInts(op.getOperand(1));
  if (!axes || !isRanked(input))
    return withInt32Indices<Op>(op, e);
  if (axes->empty())
    return input;
  if (llvm::is_contained(shapeOf(input), 0))
    return fail("it reduces an empty tensor, for which TFLite gives other results");
  return e.become<Op>({input, e.integers(normalizeAxes(*axes, rankOf(input)).value_or(Ints()))});
}

void addReductionLegalizations(Rules &rules) {
  rules.anyRank.add<SumOp>(reduction<tfl::SumOp>);
  rules.anyRank.add<MeanOp>(reduction<tfl::MeanOp>);
  rules.anyRank.add<ProdOp>(reduction<tfl::ReduceProdOp>);
  rules.anyRank.add<MaxOp>(reduction<tfl::ReduceMaxOp>);
  rules.anyRank.add<MinOp>(reduction<tfl::ReduceMinOp>);
  rules.anyRank.add<AnyOp>(reduction<tfl::ReduceAnyOp>);
  rules.anyRank.add<AllOp>(reduction<tfl::ReduceAllOp>);
  rules.add<ArgMaxOp>(withInt32Indices<tfl::ArgMaxOp>);
  rules.add<ArgMinOp>(withInt32Indices<tfl::ArgMinOp>);
  rules.add<CumsumOp>(withInt32Indices<tfl::CumsumOp>);
  rules.add<TopKV2Op>(withInt32Indices<tfl::TopkV2Op>);
}

} // namespace skerry::lower
