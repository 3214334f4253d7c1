// Builtins that scatter, and that reduce segments.
#include "backends/tflite/legalize/lowering.h"

namespace skerry::legalize {

using namespace tf;

/// Any negative id drops its element, and must not wrap around into a segment.
static Outcome narrowIds(TableOp op, Emitter &e) {
  if (dtypeOf(op.getOperand(1)) != DType::I64)
    return {};
  return e.remake(op, {op.getOperand(0), toIndices(e.term(op.getOperand(1))), op.getOperand(2)});
}

/// An empty segment gets the lowest or highest value of the type, which a wider type would miss.
static Outcome extremeOfNarrowType(TableOp op, Emitter &e) {
  DType dtype = dtypeOf(op.getResult());
  if (sizeOf(dtype) >= 4 || (dtype != DType::F16 && !kIntegers.contains(dtype)))
    return {};
  double highest = 65504, lowest = -highest;
  if (auto integer = dyn_cast<IntegerType>(getElementTypeOrSelf(op.getResult()))) {
    highest = llvm::maxUIntN(integer.getWidth() - !integer.isUnsigned());
    lowest = integer.isUnsigned() ? 0 : -highest - 1;
  }
  Term data = e.cast(op.getOperand(0), DType::F32);
  Term wide = e.term(e.makeAll(op.getSpec(), UnrankedTensorType::get(getElementTypeOrSelf(data)),
                               {data, op.getOperand(1), op.getOperand(2)})
                         .front());
  return e.cast(isa<UnsortedSegmentMaxOp>(op.getOperation()) ? apply<MaximumOp>(wide, lowest)
                                                             : apply<MinimumOp>(wide, highest),
                dtype);
}

/// SCATTER_ND adds up int64. What is in no segment goes to an extra one.
static Outcome sumOfInt64(UnsortedSegmentSumOp op, Emitter &e) {
  if (dtypeOf(op.getData()) != DType::I64)
    return {};
  Term ids = toIndices(e.term(op.getSegmentIds()));
  Term count = e.reshape(e.cast(op.getNumSegments(), DType::I32), Ints());
  SmallVector<Value> sizes = e.sizes(op.getData(), rankOf(ids));
  sizes.insert(sizes.begin(), e.size(ids, axesBetween(0, rankOf(ids))));
  Term rows = e.reshape(op.getData(), sizes);
  Term places = e.reshape(e.select(apply<LessOp>(ids, 0.0), count, ids), Ints{-1, 1});
  sizes.front() = count + 1.0;
  return e.gather(e.make<ScatterNdOp>(DType::I64, {places, rows, e.vector(sizes)}), e.range(count));
}

/// First finds the extreme upper half of each segment, and then the lower half that goes with it.
static Outcome extremeOfInt64(TableOp op, Emitter &e) {
  if (dtypeOf(op.getResult()) != DType::I64)
    return {};
  Term halves = e.make<BitcastOp>(DType::I32, op.getOperand(0)),
       ids = toIndices(e.term(op.getOperand(1)));
  auto half = [&](int64_t index) { return e.gather(halves, e.integer(index), rankOf(halves) - 1); };
  auto flipSign = [&](Term x) { return apply<BitwiseXorOp>(x, e.integer(INT32_MIN)); };
  auto reduce = [&](Value x) {
    Type type = UnrankedTensorType::get(getElementTypeOrSelf(x));
    return e.term(e.makeAll(op.getSpec(), type, {x, ids, op.getOperand(2)}).front());
  };
  Term upper = reduce(half(1)), own = e.gather(upper, apply<MaximumOp>(ids, 0.0));
  Term worst = e.integer(isa<UnsortedSegmentMaxOp>(op.getOperation()) ? INT32_MIN : INT32_MAX);
  Term lower = flipSign(reduce(e.select(apply<EqualOp>(half(1), own), flipSign(half(0)), worst)));
  return e.make<BitcastOp>(DType::I64, e.make<PackOp>({lower, upper}, {{"axis", rankOf(upper)}}));
}

static Outcome scatterNd(ScatterNdOp op, Emitter &e) {
  if (op.getBadIndicesPolicy() == "IGNORE")
    return fail("TFLite's SCATTER_ND cannot ignore bad indices");
  return e.become<tfl::ScatterNdOp>(
      {e.cast(op.getIndices(), DType::I32), op.getUpdates(), e.cast(op.getShape(), DType::I32)});
}

/// Older runtimes take only int32 indices.
static Outcome narrowCorner(XlaDynamicUpdateSliceOp op, Emitter &e) {
  if (dtypeOf(op.getIndices()) == DType::I32)
    return {};
  return e.remake(op, {op.getInput(), op.getUpdate(), toIndices(e.term(op.getIndices()))});
}

static Outcome builtinSparseToDense(SparseToDenseOp op, Emitter &e) {
  constexpr int64_t kHighestRank = 4;
  Value indices = op.getSparseIndices();
  if (!isRanked(indices) || (rankOf(indices) == 2 && shapeOf(indices)[1] > kHighestRank))
    return {};
  return toBuiltin(op, e);
}

void addScatterRules(Lowerings &rules) {
  rules.tune
      .add<UnsortedSegmentSumOp, UnsortedSegmentProdOp, UnsortedSegmentMaxOp, UnsortedSegmentMinOp>(
          narrowIds);
  rules.decompose.add<UnsortedSegmentMaxOp, UnsortedSegmentMinOp>(extremeOfNarrowType);
  rules.decompose.add<UnsortedSegmentMaxOp, UnsortedSegmentMinOp>(extremeOfInt64);
  rules.decompose.add(sumOfInt64);
  rules.legalize.add(scatterNd);
  rules.tune.add(narrowCorner);
  rules.legalize.add<XlaDynamicUpdateSliceOp>(toBuiltin);
  rules.legalize.add(builtinSparseToDense);
  rules.legalize.add<SegmentSumOp, UnsortedSegmentSumOp, UnsortedSegmentProdOp,
                     UnsortedSegmentMaxOp, UnsortedSegmentMinOp>(withInt32Indices);
}

} // namespace skerry::legalize
