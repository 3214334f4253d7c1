// Shape rules for scatters, segment reductions, stitching and partitioning.
#include "dialects/tfl/ops.h"
#include "shapes/rules.h"

namespace skerry::shapes {

using namespace tf;

/// `target`, if `updates` has one of its slices for each row of `indices`.
static Inferred checkScatter(ArrayRef<Dim> target, ArrayRef<Dim> indices, ArrayRef<Dim> updates) {
  if (indices.empty() || indices.back().value() > std::ssize(target))
    return mismatch();
  if (indices.back().isStatic() &&
      !unify(updates, join({indices.drop_back(), target.drop_front(indices.back().value())})))
    return mismatch();
  return Dims(target);
}

static Inferred scatterNd(TableOp op, Operands &in) {
  std::optional<Dims> sizes = in.elements(op.getOperand(2));
  return sizes ? checkScatter(SKERRY_TRY(checkSizes(*sizes)), in.shape(op.getOperand(0)),
                              in.shape(op.getOperand(1)))
               : Inferred();
}

static Inferred tensorScatter(TableOp op, Operands &in) {
  return checkScatter(in.shape(op.getOperand(0)), in.shape(op.getOperand(1)),
                      in.shape(op.getOperand(2)));
}

static Inferred updateSlice(TableOp op, Operands &in) { return in.shape(op.getOperand(0)); }

static Inferred sparseToDense(SparseToDenseOp op, Operands &in) {
  std::optional<Dims> sizes = in.elements(op.getOutputShape());
  if (in.rank(op.getSparseIndices()) > 2 || in.rank(op.getSparseValues()) > 1 ||
      in.rank(op.getDefaultValue()) != 0)
    return mismatch();
  return sizes ? SKERRY_TRY(checkSizes(*sizes)) : Inferred();
}

/// What is left of the shape of `data` after the axes that `indices` covers.
static Expected<Dims> sliceShape(Value data, Value indices, Operands &in) {
  ArrayRef<Dim> shape = in.shape(data);
  if (!unify(shape.take_front(in.rank(indices)), in.shape(indices)))
    return mismatch();
  return Dims(shape.drop_front(in.rank(indices)));
}

static Inferred segments(TableOp op, Operands &in) {
  bool isSorted = op->getNumOperands() == 2;
  Dims count = isSorted ? unknownDims(1)
                        : SKERRY_TRY(checkSizes(in.elements(op.getOperand(2)).value_or(Dims())));
  if (count.size() != 1 || (isSorted && in.rank(op.getOperand(1)) != 1))
    return mismatch();
  return join({count, SKERRY_TRY(sliceShape(op.getOperand(0), op.getOperand(1), in))});
}

static Inferred sparseSegments(TableOp op, Operands &in) {
  ArrayRef<Dim> data = in.shape(op.getOperand(0)), indices = in.shape(op.getOperand(1));
  if (data.empty() || indices.size() != 1 || !unify(indices, in.shape(op.getOperand(2))))
    return mismatch();
  return join({Dim(), data.drop_front()});
}

static Inferred stitch(TableOp op, Operands &in) {
  std::optional<Dims> slice;
  Dim count = 0;
  for (auto [indices, data] : llvm::zip(op.getOperandGroup(0), op.getOperandGroup(1))) {
    Dims own = SKERRY_TRY(sliceShape(data, indices, in));
    slice = slice ? unify(*slice, own) : own;
    if (!slice)
      return mismatch();
    std::optional<Ints> given = count.isKnown() ? in.ints(indices) : std::nullopt;
    count = given ? count : Dim();
    for (int64_t index : given.value_or(Ints()))
      count = std::max(count.value(), index + 1);
  }
  return join({count, slice.value_or(Dims())});
}

static Inferred partition(DynamicPartitionOp op, Operands &in) {
  return join({Dim(), SKERRY_TRY(sliceShape(op.getData(), op.getPartitions(), in))});
}

void addScatterRules(Rules &rules) {
  rules.add<ScatterNdOp>(scatterNd);
  rules.verifyOnly.add<tfl::ScatterNdOp>(scatterNd);
  rules.add<TensorScatterUpdateOp, TensorScatterAddOp, TensorScatterSubOp, TensorScatterMaxOp,
            TensorScatterMinOp>(tensorScatter);
  rules.add<XlaDynamicUpdateSliceOp, TensorStridedSliceUpdateOp>(updateSlice);
  rules.add(sparseToDense);
  rules.add<UnsortedSegmentSumOp, UnsortedSegmentProdOp, UnsortedSegmentMaxOp, UnsortedSegmentMinOp,
            SegmentSumOp, SegmentProdOp, SegmentMaxOp, SegmentMinOp, SegmentMeanOp>(segments);
  rules.add<SparseSegmentSumOp, SparseSegmentMeanOp, SparseSegmentSqrtNOp>(sparseSegments);
  rules.add<DynamicStitchOp, ParallelDynamicStitchOp>(stitch);
  rules.add(partition);
}

} // namespace skerry::shapes
