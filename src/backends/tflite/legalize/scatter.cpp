// Builtins that scatter, and that reduce segments.
#include "backends/tflite/legalize/lowering.h"

namespace skerry::legalize {

using namespace tf;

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
  return e.remake(op, {op.getInput(), op.getUpdate(), e.cast(op.getIndices(), DType::I32)});
}

static Outcome builtinSparseToDense(SparseToDenseOp op, Emitter &e) {
  constexpr int64_t kHighestRank = 4;
  Value indices = op.getSparseIndices();
  if (!isRanked(indices) || (rankOf(indices) == 2 && shapeOf(indices)[1] > kHighestRank))
    return {};
  return toBuiltin(op, e);
}

void addScatterRules(Lowerings &rules) {
  rules.decompose.add<UnsortedSegmentMaxOp, UnsortedSegmentMinOp>(extremeOfNarrowType);
  rules.legalize.add(scatterNd);
  rules.tune.add(narrowCorner);
  rules.legalize.add<XlaDynamicUpdateSliceOp>(toBuiltin);
  rules.legalize.add(builtinSparseToDense);
  rules.legalize.add<SegmentSumOp, UnsortedSegmentSumOp, UnsortedSegmentProdOp,
                     UnsortedSegmentMaxOp, UnsortedSegmentMinOp>(withInt32Indices);
}

} // namespace skerry::legalize
