// Rewrites batched matrix products as einsums.
#include "compat/canonical/canonicalize.h"
#include "compat/decompose/passes.h"
#include "rewrite/terms.h"

namespace skerry::compat {

#define GEN_PASS_DEF_BATCHMATMULTOEINSUM
#include "compat/decompose/passes.h.inc"

namespace {

using namespace tf;

Outcome toEinsum(TableOp op, Emitter &e) {
  bool adjointX = op.get<bool>("adj_x"), adjointY = op.get<bool>("adj_y");
  if (holdsComplex(op.getResult()) && (adjointX || adjointY))
    return {}; // an adjoint is also conjugated
  std::string equation =
      formatted("...{0},...{1}->...mn", adjointX ? "km" : "mk", adjointY ? "nk" : "kn");
  return e.become<EinsumOp>(op->getOperands(), {{"equation", StringRef(equation)}});
}

struct BatchMatmulToEinsum : impl::BatchMatmulToEinsumBase<BatchMatmulToEinsum> {
  using Base::Base;

  void runOnOperation() override {
    RuleSet rules;
    rules.add<BatchMatMulOp, BatchMatMulV2Op>(toEinsum);
    if (failed(simplifyRegion(getOperation().getBody(), rules)))
      signalPassFailure();
  }
};

} // namespace

} // namespace skerry::compat
