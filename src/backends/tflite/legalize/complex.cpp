// TFLite computes little on complex numbers, so they are kept in parts for as long as possible.
#include "decompose/complex.h"

#include "backends/tflite/legalize/lowering.h"
#include "decompose/decompositions.h"

namespace skerry::legalize {

using namespace tf;

/// Where a complex tensor has to exist after all.
static Outcome interleave(ComplexOp op, Emitter &e) {
  auto z = decompose::Complex::of(op.getResult(), e);
  return e.become<BitcastOp>(e.make<PackOp>({z.real, z.imaginary}, {{"axis", int64_t{-1}}}));
}

void addComplexRules(Lowerings &rules) {
  decompose::addComplexDecompositions(rules.decompose);
  rules.tune.add(interleave);
}

} // namespace skerry::legalize
