#include "shapes/diagonal.h"

#include "shapes/rules.h"

namespace skerry::shapes {

using namespace tf;

/// How far above the main diagonal the op's one diagonal is; nothing for a band, or if it is not
/// known.
static std::optional<int64_t> findOffset(TableOp op, Operands &in) {
  std::optional<Ints> ends = getDiagonalOffset(op) ? in.ints(getDiagonalOffset(op)) : Ints{0};
  return ends && !ends->empty() && llvm::all_equal(*ends) ? std::optional(ends->front())
                                                          : std::nullopt;
}

/// A band of diagonals has the rank of its matrices.
static Inferred ofBand(TableOp op, Operands &in) {
  return in.ints(getDiagonalOffset(op)) ? unknownDims(in.rank(op.getOperand(0))) : Inferred();
}

static Inferred likeMatrices(TableOp op, Operands &in) {
  const Dims &shape = in.shape(op.getOperand(0));
  return shape.size() >= 2 ? Inferred(shape) : mismatch();
}

static Inferred diagonalOf(TableOp op, Operands &in) {
  Dims shape = in.shape(op.getOperand(0));
  std::optional<int64_t> offset = findOffset(op, in);
  if (shape.size() < 2 || !offset)
    return offset ? mismatch() : ofBand(op, in);
  Dim columns = shape.pop_back_val() - std::max<int64_t>(*offset, 0),
      rows = shape.pop_back_val() + std::min<int64_t>(*offset, 0);
  return join({shape, rows == columns ? rows : Dim(std::min(rows.value(), columns.value()))});
}

static Inferred withDiagonal(TableOp op, Operands &in) {
  Dims shape = in.shape(op.getOperand(0));
  std::optional<int64_t> offset = findOffset(op, in);
  if (shape.empty() || !offset)
    return offset ? mismatch() : ofBand(op, in);
  Dim side = shape.pop_back_val() + std::abs(*offset);
  bool isSquare = op->getNumOperands() == 1 ||
                  (in.integer(op.getOperand(2)) == -1 && in.integer(op.getOperand(3)) == -1);
  return join({shape, isSquare ? Dims{side, side} : unknownDims(2)});
}

static Inferred diag(DiagOp op, Operands &in) {
  return join({in.shape(op.getDiagonal()), in.shape(op.getDiagonal())});
}

static Inferred diagPart(DiagPartOp op, Operands &in) {
  ArrayRef<Dim> shape = in.shape(op.getInput());
  std::optional<Dims> half =
      unify(shape.take_front(shape.size() / 2), shape.drop_front(shape.size() / 2));
  return half ? Inferred(half) : mismatch();
}

void addDiagonalRules(Rules &rules) {
  rules.add<MatrixBandPartOp, MatrixSetDiagOp, MatrixSetDiagV2Op, MatrixSetDiagV3Op>(likeMatrices);
  rules.add<MatrixDiagPartOp, MatrixDiagPartV2Op, MatrixDiagPartV3Op>(diagonalOf);
  rules.add<MatrixDiagOp, MatrixDiagV2Op, MatrixDiagV3Op>(withDiagonal);
  rules.add(diag);
  rules.add(diagPart);
}

} // namespace skerry::shapes
