#include "passes/lower/lowering.h"
#include "passes/simplify/decompose/decompositions.h"

namespace skerry::lower {

static Outcome einsum(tf::EinsumOp op, Emitter &e) {
  return simplify::decomposeEinsum(op, simplify::EinsumOperands::Arranged, e);
}

void addEinsumRules(Lowerings &rules) { rules.decompose.add(einsum); }

} // namespace skerry::lower
