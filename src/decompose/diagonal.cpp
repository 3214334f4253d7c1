// Diagonals and bands of matrices, as masks and gathers.
#include "shapes/diagonal.h"

#include "decompose/families.h"

namespace skerry::decompose {

using namespace tf;

static Expected<int64_t> findOffset(TableOp op) {
  std::optional<Ints> ends = getDiagonalOffset(op) ? findInts(getDiagonalOffset(op)) : Ints{0};
  if (!ends || ends->empty() || !llvm::all_equal(*ends))
    return fail("skerry converts it only for one constant diagonal");
  return ends->front();
}

/// For each place of a matrix, how far above the main diagonal it is.
static Term distances(Value rows, Value columns, Emitter &e) {
  return e.range(columns) - e.expandDims(e.range(rows), 1);
}

static Term rowsOf(Value matrices, Emitter &e) { return e.size(matrices, rankOf(matrices) - 2); }

static Term columnsOf(Value matrices, Emitter &e) { return e.size(matrices, rankOf(matrices) - 1); }

static Outcome bandPart(MatrixBandPartOp op, Emitter &e) {
  Value input = op.getInput();
  Term above = distances(rowsOf(input, e), columnsOf(input, e), e);
  auto width = [&](Value given) { // a negative one keeps the whole triangle
    Term limit = e.cast(given, DType::I32);
    return e.select(apply<LessOp>(limit, 0.0), e.integer(INT32_MAX), limit);
  };
  Term isKept = apply<LogicalAndOp>(apply<GreaterEqualOp>(above, -width(op.getNumLower())),
                                    apply<LessEqualOp>(above, width(op.getNumUpper())));
  return e.select(isKept, input, e.constant(Tensor::zeros(dtypeOf(input), {})));
}

static Term takeDiagonal(Value matrices, int64_t offset, Emitter &e) {
  Term rows = rowsOf(matrices, e), columns = columnsOf(matrices, e);
  double firstRow = std::max<int64_t>(-offset, 0), firstColumn = std::max<int64_t>(offset, 0);
  Term steps =
      e.range(apply<MaximumOp>(apply<MinimumOp>(rows - firstRow, columns - firstColumn), 0.0));
  SmallVector<Value> sizes = e.sizes(matrices);
  sizes.pop_back();
  sizes.back() = rows * columns;
  return e.gather(e.reshape(matrices, sizes), (steps + firstRow) * columns + steps + firstColumn,
                  rankOf(matrices) - 2);
}

/// Matrices that have `diagonals` at `offset`, and `others` elsewhere.
static Term putDiagonal(Value diagonals, int64_t offset, Value rows, Value columns, Value others,
                        Emitter &e) {
  // An element's place in its diagonal is its row above the main diagonal, and its column below it.
  int64_t last = rankOf(diagonals) - 1;
  if (shapeOf(diagonals)[last] <= 0) { // they may be empty, and each place needs an element to take
    Ints pads(2 * rankOf(diagonals), 0);
    pads.back() = 1;
    diagonals = e.make<PadOp>({diagonals, e.paddings(pads)});
  }
  Term places =
      apply<MinimumOp>(e.range(offset >= 0 ? rows : columns), e.size(diagonals, last) - 1.0);
  Term spread = e.expandDims(e.gather(diagonals, places, last), offset >= 0 ? -1 : -2);
  return e.select(apply<EqualOp>(distances(rows, columns, e), static_cast<double>(offset)), spread,
                  others);
}

static Outcome diagonalOf(TableOp op, Emitter &e) {
  return takeDiagonal(op.getOperand(0), SKERRY_TRY(findOffset(op)), e);
}

static Outcome setDiagonal(TableOp op, Emitter &e) {
  Value input = op.getOperand(0);
  if (rankOf(op.getOperand(1)) != rankOf(input) - 1)
    return fail("skerry converts it only for one constant diagonal");
  return putDiagonal(op.getOperand(1), SKERRY_TRY(findOffset(op)), rowsOf(input, e),
                     columnsOf(input, e), input, e);
}

static Outcome withDiagonal(TableOp op, Emitter &e) {
  Value diagonals = op.getOperand(0);
  int64_t offset = SKERRY_TRY(findOffset(op));
  Term length = e.size(diagonals, rankOf(diagonals) - 1),
       side = length + e.integer(std::abs(offset));
  if (op->getNumOperands() == 1)
    return putDiagonal(diagonals, 0, side, side, e.constant(Tensor::zeros(dtypeOf(diagonals), {})),
                       e);
  // A size of -1 is the least that fits, unless both are -1: then the matrix is square.
  Term rows = e.term(op.getOperand(2)), columns = e.term(op.getOperand(3));
  Term isSquare = apply<LessOp>(apply<MaximumOp>(rows, columns), 0.0);
  auto choose = [&](Term given, int64_t extra) {
    return e.select(isSquare, side,
                    apply<MaximumOp>(given, length + e.integer(std::max<int64_t>(extra, 0))));
  };
  return putDiagonal(diagonals, offset, choose(rows, -offset), choose(columns, offset),
                     op.getOperand(4), e);
}

static Outcome diag(DiagOp op, Emitter &e) {
  SmallVector<Value> sizes = e.sizes(op.getDiagonal());
  sizes.append(e.sizes(op.getDiagonal()));
  return e.reshape(e.make<MatrixDiagOp>(e.reshape(op.getDiagonal(), Ints{-1})), sizes);
}

static Outcome diagPart(DiagPartOp op, Emitter &e) {
  int64_t half = rankOf(op.getResult());
  Term side = e.size(op.getInput(), axesBetween(0, half));
  return e.reshape(takeDiagonal(e.reshape(op.getInput(), {side, side}), 0, e),
                   e.sizes(op.getInput(), half));
}

void addDiagonalDecompositions(Rules &rules) {
  rules.add(bandPart);
  rules.add<MatrixDiagPartOp, MatrixDiagPartV2Op, MatrixDiagPartV3Op>(diagonalOf);
  rules.add<MatrixSetDiagOp, MatrixSetDiagV2Op, MatrixSetDiagV3Op>(setDiagonal);
  rules.add<MatrixDiagOp, MatrixDiagV2Op, MatrixDiagV3Op>(withDiagonal);
  rules.add(diag);
  rules.add(diagPart);
}

} // namespace skerry::decompose
