// Other forms of concatenation.
#include "decompose/families.h"

namespace skerry::decompose {

using namespace tf;

static Outcome concatWithAxisFirst(ConcatOp op, Emitter &e) {
  SmallVector<Value> operands(op.getValues());
  operands.push_back(op.getConcatDim());
  return e.become<ConcatV2Op>(operands);
}

static Outcome parallelConcat(ParallelConcatOp op, Emitter &e) {
  return e.concat(op->getOperands(), 0);
}

void addJoiningDecompositions(Rules &rules) {
  rules.anyRank.add(concatWithAxisFirst);
  rules.anyRank.add(parallelConcat);
}

} // namespace skerry::decompose
