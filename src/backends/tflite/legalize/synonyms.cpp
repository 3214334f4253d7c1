// Old or special forms of other ops. Those check the operands and give the shapes.
#include "backends/tflite/legalize/lowering.h"

namespace skerry::legalize {

using namespace tf;

static Outcome parallelConcat(ParallelConcatOp op, Emitter &e) {
  return e.concat(op->getOperands(), 0);
}

static Outcome conjugateTranspose(ConjugateTransposeOp op, Emitter &e) {
  Term x = e.term(op.getX());
  bool isComplex = dtypeOf(x) == DType::C64 || dtypeOf(x) == DType::C128;
  return e.make<TransposeOp>({isComplex ? apply<ConjOp>(x) : x, op.getPerm()});
}

static Outcome sparseMatmul(SparseMatMulOp op, Emitter &e) {
  return e.become<MatMulOp>({e.cast(op.getA(), DType::F32), e.cast(op.getB(), DType::F32)});
}

static Outcome topK(TopKOp op, Emitter &e) {
  return e.become<TopKV2Op>({op.getInput(), e.integer(op.getK())});
}

static Outcome linSpace(LinSpaceOp op, Emitter &e) {
  Term start = e.term(op.getStart()), count = e.cast(op.getNum(), DType::I32);
  Term gaps = e.cast(apply<MaximumOp>(count - 1.0, 1.0), dtypeOf(start));
  return start + e.cast(e.range(count), dtypeOf(start)) * ((e.term(op.getStop()) - start) / gaps);
}

static Outcome sparseSegmentSum(SparseSegmentSumWithNumSegmentsOp op, Emitter &e) {
  return e.become<UnsortedSegmentSumOp>(
      {e.gather(op.getData(), op.getIndices()), op.getSegmentIds(), op.getNumSegments()});
}

void addSynonymRules(Lowerings &rules) {
  rules.decompose.anyRank.add<GuaranteeConstOp, DeepCopyOp>(direct<IdentityOp>);
  rules.decompose.anyRank.add<SegmentSumV2Op>(direct<UnsortedSegmentSumOp>);
  rules.decompose.anyRank.add<SegmentProdV2Op>(direct<UnsortedSegmentProdOp>);

  rules.decompose.anyRank.add(parallelConcat);
  rules.decompose.anyRank.add(conjugateTranspose);
  rules.decompose.anyRank.add(sparseMatmul);
  rules.decompose.anyRank.add(topK);
  rules.decompose.anyRank.add(linSpace);
  rules.decompose.anyRank.add(sparseSegmentSum);
}

} // namespace skerry::legalize
