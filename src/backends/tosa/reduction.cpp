// Maps reductions, and spells the searches and scatters that TOSA lacks with them.
#include "backends/tosa/dialect.h"
#include "backends/tosa/mappings.h"
#include "rewrite/loops.h"

namespace skerry::to_tosa {

using namespace tf;
using decompose::Combiner;

/// TOSA has no product of integers.
static Term multiplyHalves(Term x, int64_t axis) {
  Emitter &e = *x.emitter;
  for (int64_t size = shapeOf(x)[axis]; size > 1; size = shapeOf(x)[axis]) {
    Term pairs = e.slice(x, axis, 0, size / 2) * e.slice(x, axis, size / 2, size / 2 * 2);
    x = size % 2 ? e.concat({pairs, e.slice(x, axis, size - 1, size)}, axis) : pairs;
  }
  return x;
}

static Rules::Function reduceBy(StringRef name) {
  return [=](TableOp op, Emitter &e) -> Outcome {
    Term x = e.term(op.getOperand(0));
    DType dtype = dtypeOf(x);
    if (elementCount(shapeOf(x)) == 0)
      return e.make<BroadcastToOp>({Combiner::of(op, dtype, e).start, e.shape(op.getResult())});
    // TOSA accumulates in the operand's type, and a sum of ones in float16 stops at 2048.
    if ((isNarrowInteger(x) || dtype == DType::F16) && isa<SumOp, ProdOp>(op.getOperation()))
      x = e.cast(x, isFloat(x) ? DType::F32 : DType::I32);
    for (int64_t axis : SKERRY_TRY(decompose::readReducedAxes(op))) {
      Shape shape(shapeOf(x));
      if (std::exchange(shape[axis], 1) == 1)
        continue;
      x = isa<ProdOp>(op.getOperation()) && !isFloat(x)
              ? multiplyHalves(x, axis)
              : emit(e, name, typeLike(x, shape), x,
                     {{"axis", Builder(op).getI32IntegerAttr(static_cast<int32_t>(axis))}});
    }
    return e.reshape(e.cast(x, dtype), shapeOf(op.getResult()));
  };
}

static Outcome argmax(ArgMaxOp op, Emitter &e) {
  Value x = op.getInput();
  if (!isFloat(x) && !isNarrowInteger(x))
    return {};
  Builder builder(op);
  auto axis = static_cast<int32_t>(SKERRY_TRY(decompose::readAxis(op, 1, rankOf(x))));
  SmallVector<NamedAttribute> attrs = {{"axis", builder.getI32IntegerAttr(axis)}};
  if (isFloat(x))
    attrs.emplace_back("nan_mode", getIgnoringNanMode(e.getContext()));
  return e.cast(emit(e, "argmax", typeLike(e.integer(0), shapeOf(op.getResult())), x, attrs),
                dtypeOf(op.getResult()));
}

/// Each round takes the first of the greatest elements that are left. A NaN counts as infinite.
static Outcome topK(TopKV2Op op, Emitter &outer) {
  Term input = outer.term(op.getInput());
  int64_t last = rankOf(input) - 1, count = shapeOf(op.getValues()).back();
  DType dtype = dtypeOf(input);
  Term keys = isFloat(input) ? outer.select(apply<EqualOp>(input, input), input,
                                            decompose::highestOf(dtype, outer))
                             : input;
  auto takeNext = [&](Term round, ArrayRef<Term> carried, Emitter &e) {
    Term isTaken = carried[0], size = e.size(input, last), places = e.range(size);
    Attr keeps{"keep_dims", true};
    Term best = e.make<MaxOp>(
        {e.select(isTaken, decompose::lowestOf(dtype, e), keys), e.integer(last)}, keeps);
    Term isBest = apply<LogicalAndOp>(apply<EqualOp>(best, keys), apply<LogicalNotOp>(isTaken));
    Term first = e.make<MinOp>({e.select(isBest, places, size), e.integer(last)}, keeps);
    return Terms{apply<LogicalOrOp>(isTaken, apply<EqualOp>(first, places)),
                 e.select(apply<EqualOp>(e.range(e.integer(count)), round), first, carried[1])};
  };
  Terms state = {outer.make<BroadcastToOp>({outer.number(0, DType::Bool), outer.shape(input)}),
                 outer.make<BroadcastToOp>({outer.integer(0), outer.shape(op.getValues())})};
  constexpr int64_t kMostUnrolled = 10;
  if (count > kMostUnrolled)
    state = repeat(outer.integer(count), state, takeNext);
  else
    for (int64_t round : llvm::seq(count))
      state = takeNext(outer.integer(round), state, outer);
  return SmallVector<Value>{
      outer.make<GatherV2Op>({input, state[1], outer.integer(last)}, {{"batch_dims", last}}),
      outer.cast(state[1], dtypeOf(op.getIndices()))};
}

/// Compares each row with each segment: all at once where that is small, and else row by row.
template <typename Reduction>
static Outcome reduceSegments(TableOp op, Emitter &outer) {
  auto [rows, segments] = decompose::flattenSegments(op, outer);
  int64_t count = shapeOf(op.getResult()).front(), width = shapeOf(rows)[1];
  Combiner combiner = Combiner::of(op, dtypeOf(rows), outer);
  constexpr int64_t kMostElements = 1 << 22;
  if (count * elementCount(shapeOf(rows)) <= kMostElements) {
    Term belongs = apply<EqualOp>(decompose::countAlong(outer.integer(count), 0, 3, outer),
                                  outer.expandDims(segments, 1));
    return decompose::shapeSegments(
        outer.make<Reduction>({outer.select(belongs, rows, combiner.start), outer.integer(1)}), op,
        outer);
  }
  Term empty = outer.make<BroadcastToOp>({combiner.start, outer.integers({count, width})});
  Terms joined =
      repeat(outer.size(rows, 0), empty, [&](Term row, ArrayRef<Term> sofar, Emitter &e) {
        Term belongs = apply<EqualOp>(decompose::countAlong(e.integer(count), 0, 2, e),
                                      e.gather(segments, row));
        return Terms{e.select(belongs, combiner.join(sofar[0], e.gather(rows, row)), sofar[0])};
      });
  return decompose::shapeSegments(joined[0], op, outer);
}

void addReductionMappings(Rules &rules) {
  rules.add<SumOp>(reduceBy("reduce_sum"));
  rules.add<ProdOp>(reduceBy("reduce_product"));
  rules.add<MaxOp>(reduceBy("reduce_max"));
  rules.add<MinOp>(reduceBy("reduce_min"));
  rules.add<AnyOp>(reduceBy("reduce_any"));
  rules.add<AllOp>(reduceBy("reduce_all"));
  rules.add(argmax);
  rules.add(topK);
  rules.add<UnsortedSegmentSumOp>(reduceSegments<SumOp>);
  rules.add<UnsortedSegmentProdOp>(reduceSegments<ProdOp>);
  rules.add<UnsortedSegmentMaxOp>(reduceSegments<MaxOp>);
  rules.add<UnsortedSegmentMinOp>(reduceSegments<MinOp>);
}

} // namespace skerry::to_tosa
