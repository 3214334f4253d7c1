// Maps the ops that take a function of scalars as a region: reductions, scatters and sorts.
#include "backends/stablehlo/mappings.h"

namespace skerry::to_stablehlo {

using namespace tf;
using decompose::Combiner;

static Outcome reduce(TableOp op, Emitter &e) {
  Value input = op.getOperand(0);
  Ints axes = SKERRY_TRY(decompose::readReducedAxes(op));
  Shape kept;
  SmallVector<Value> sizes = e.sizes(input);
  for (int64_t axis : llvm::seq(rankOf(input)))
    if (llvm::is_contained(axes, axis))
      sizes[axis] = e.integer(1);
    else
      kept.push_back(shapeOf(input)[axis]);
  Combiner combiner = Combiner::of(op, dtypeOf(input), e);
  Term reduced =
      e.make<hlo::ReduceOp>(typeLike(input, kept), {input, combiner.start}, {{"dimensions", axes}});
  addBody(reduced, combiner);
  return op.get<bool>("keep_dims") ? e.reshape(reduced, sizes) : reduced;
}

/// A scatter drops the rows whose segment is negative, as TensorFlow does.
static Outcome reduceSegments(TableOp op, Emitter &e) {
  auto [rows, segments] = decompose::flattenSegments(op, e);
  Combiner combiner = Combiner::of(op, dtypeOf(rows), e);
  Term count = e.reshape(e.cast(op.getOperand(2), DType::I32), Ints());
  Term empty = e.make<BroadcastToOp>({combiner.start, e.vector({count, e.size(rows, 1)})});
  Term joined = e.make<hlo::ScatterOp>(
      empty.getType(), {empty, segments, rows},
      {{"scatter_dimension_numbers", makeStruct({{"update_window_dims", Ints{1}},
                                                 {"inserted_window_dims", Ints{0}},
                                                 {"scatter_dims_to_operand_dims", Ints{0}},
                                                 {"index_vector_dim", int64_t{1}}},
                                                e)}});
  addBody(joined, combiner);
  return decompose::shapeSegments(joined, op, e);
}

/// The sort is stable, so that of equal elements the first wins.
static Outcome topK(TopKV2Op op, Emitter &e) {
  Value input = op.getInput();
  int64_t last = rankOf(input) - 1;
  Term places = e.make<BroadcastToOp>({e.range(e.size(input, last)), e.shape(input)});
  if (isFloat(input)) // the total order would put -0 after 0
    input = e.select(apply<EqualOp>(e.term(input), 0.0), e.number(0, dtypeOf(input)), input);
  SmallVector<Value> sorted =
      e.makeAll(hlo::SortOp::spec(), {input.getType(), typeLike(places, shapeOf(input))},
                {input, places}, {{"dimension", last}});
  sorted.front().getDefiningOp()->setAttr("is_stable", BoolAttr::get(e.getContext(), true));
  addBody(sorted.front(), {input, input, places, places}, [&](ArrayRef<Term> scalars) -> Value {
    SmallVector<Attr> attrs = {{"comparison_direction", StringRef("GT")}};
    if (isFloat(input))
      attrs.push_back({"compare_type", StringRef("TOTALORDER")});
    return scalars[0].emitter->make<hlo::CompareOp>(
        RankedTensorType::get({}, IntegerType::get(e.getContext(), 1)), {scalars[0], scalars[1]},
        attrs);
  });
  SmallVector<Value> sizes = e.sizes(input);
  sizes.back() = e.cast(op.getK(), DType::I32);
  auto takeFirst = [&](Value all) {
    return e.make<SliceOp>({all, e.integers(Ints(last + 1, 0)), e.vector(sizes)});
  };
  return SmallVector<Value>{takeFirst(sorted[0]),
                            e.cast(takeFirst(sorted[1]), dtypeOf(op.getIndices()))};
}

void addReductionMappings(Rules &rules) {
  rules.add<SumOp, ProdOp, MaxOp, MinOp, AnyOp, AllOp>(reduce);
  rules
      .add<UnsortedSegmentSumOp, UnsortedSegmentProdOp, UnsortedSegmentMaxOp, UnsortedSegmentMinOp>(
          reduceSegments);
  rules.add(topK);
}

} // namespace skerry::to_stablehlo
