#include "compat/canonical/canonicalize.h"
#include "compat/decompose/passes.h"
#include "decompose/decompositions.h"

namespace skerry::compat {

#define GEN_PASS_DEF_DECOMPOSEOPS
#include "compat/decompose/passes.h.inc"

namespace {

struct DecomposeOps : impl::DecomposeOpsBase<DecomposeOps> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(simplifyRegion(getOperation().getBody(), decompose::getBasicDecompositions())))
      signalPassFailure();
  }
};

} // namespace

} // namespace skerry::compat
