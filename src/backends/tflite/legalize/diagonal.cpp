// The builtins for the main diagonal.
#include "shapes/diagonal.h"

#include "backends/tflite/legalize/lowering.h"

namespace skerry::legalize {

using namespace tf;

static bool isOnMainDiagonal(TableOp op) {
  return !getDiagonalOffset(op) || findUniform(getDiagonalOffset(op)) == 0;
}

static Outcome builtinDiag(TableOp op, Emitter &e) {
  auto is = [&](unsigned operand, double number) {
    return op->getNumOperands() == 1 || findUniform(op.getOperand(operand)) == number;
  };
  bool isSquareOfZeros = is(2, -1) && is(3, -1) && is(4, 0);
  return isOnMainDiagonal(op) && isSquareOfZeros ? e.become<tfl::MatrixDiagOp>(op.getOperand(0))
                                                 : Outcome();
}

static Outcome builtinSetDiag(TableOp op, Emitter &e) {
  return isOnMainDiagonal(op) ? e.become<tfl::MatrixSetDiagOp>(op->getOperands().take_front(2))
                              : Outcome();
}

void addDiagonalRules(Lowerings &rules) {
  rules.legalize.add<MatrixDiagOp, MatrixDiagV2Op, MatrixDiagV3Op>(builtinDiag);
  rules.legalize.add<MatrixSetDiagOp, MatrixSetDiagV2Op, MatrixSetDiagV3Op>(builtinSetDiag);
}

} // namespace skerry::legalize
