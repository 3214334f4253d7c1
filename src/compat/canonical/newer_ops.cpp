// Replaces ops by their successors, so that later passes need to know only those.
#include "compat/canonical/forms.h"

namespace skerry::compat {

using namespace tf;

/// TensorFlow checks the result type of neither op, so the new one keeps it as it is.
static Outcome gather(GatherOp op, Emitter &e) {
  NamedAttribute batchAxes("batch_dims", Builder(e.getContext()).getI64IntegerAttr(0));
  return declare<GatherV2Op>(e, op->getResultTypes(),
                             {op.getParams(), op.getIndices(), e.integer(0)}, batchAxes)
      .getOutput();
}

static Outcome concat(ConcatOp op, Emitter &e) {
  SmallVector<Value> operands(op.getValues());
  operands.push_back(op.getConcatDim());
  return e.become<ConcatV2Op>(operands);
}

/// The newer op would broadcast batches whose sizes differ, where this one fails.
static Outcome batchMatmul(BatchMatMulOp op, Emitter &e) {
  return hasStaticShape(op.getX()) && hasStaticShape(op.getY()) ? direct<BatchMatMulV2Op>(op, e)
                                                                : Outcome();
}

static Outcome batchToSpace(BatchToSpaceOp op, Emitter &e) {
  if (!hasRank(op.getInput(), 4) || !hasRank(op.getCrops(), 2))
    return {};
  return e.become<BatchToSpaceNDOp>(
      {op.getInput(), int64Vector(Ints(2, op.getBlockSize()), e), op.getCrops()});
}

static Outcome matrixDiag(MatrixDiagOp op, Emitter &e) {
  Term diagonal = e.term(op.getDiagonal());
  if (!holdsNumbers(diagonal))
    return {};
  Term zero = e.integer(0), automatic = e.integer(-1);
  return e.become<MatrixDiagV3Op>({diagonal, zero, automatic, automatic, scalarLike(0, diagonal)});
}

static Outcome matrixSetDiag(MatrixSetDiagOp op, Emitter &e) {
  return e.become<MatrixSetDiagV3Op>({op.getInput(), op.getDiagonal(), e.integer(0)});
}

static Outcome matrixSetDiagV2(MatrixSetDiagV2Op op, Emitter &e) {
  return e.become<MatrixSetDiagV3Op>(op->getOperands(), {{"align", StringRef("LEFT_LEFT")}});
}

/// The rule for an op that is `Op` without its last result.
template <typename Op>
static RuleSet::Function withFurtherResult(DType dtype) {
  return [=](TableOp op, Emitter &e) -> Outcome {
    SmallVector<Type> types(op->getResultTypes());
    types.push_back(UnrankedTensorType::get(toElementType(e.getContext(), dtype)));
    SmallVector<Value> results = e.makeAll(Op::spec(), types, op->getOperands(), {}, op);
    results.pop_back();
    return results;
  };
}

/// Both older forms have as many inputs as initial values.
static Outcome xlaReduce(TableOp op, Emitter &e) {
  auto count = static_cast<int32_t>(op->getNumResults());
  Attribute segments = DenseI32ArrayAttr::get(e.getContext(), {count, count});
  return e.become<XlaVariadicReduceV2Op>(op->getOperands(), {{"operandSegmentSizes", segments}});
}

void addNewerOps(RuleSet &rules) {
  rules.add(gather);
  rules.add(concat);
  rules.add(batchMatmul);
  rules.add(batchToSpace);
  rules.add(matrixDiag);
  rules.add(matrixSetDiag);
  rules.add(matrixSetDiagV2);
  rules.add<BiasAddV1Op>(direct<BiasAddOp>);
  rules.add<QuantizeAndDequantizeV2Op>(direct<QuantizeAndDequantizeV4Op>);
  rules.add<VariableOp>(direct<VariableV2Op>);
  rules.add<FusedBatchNormOp>(withFurtherResult<FusedBatchNormV3Op>(DType::F32));
  rules.add<NonMaxSuppressionV3Op>(withFurtherResult<NonMaxSuppressionV4Op>(DType::I32));
  rules.add<XlaConvOp>(direct<XlaConvV2Op>);
  rules.add<XlaReduceOp, XlaVariadicReduceOp>(xlaReduce);
}

} // namespace skerry::compat
