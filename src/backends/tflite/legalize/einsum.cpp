#include "backends/tflite/legalize/lowering.h"
#include "decompose/decompositions.h"

namespace skerry::legalize {

static Outcome einsum(tf::EinsumOp op, Emitter &e) {
  return decompose::decomposeEinsum(op, decompose::EinsumOperands::Arranged, e);
}

void addEinsumRules(Lowerings &rules) { rules.decompose.add(einsum); }

} // namespace skerry::legalize
