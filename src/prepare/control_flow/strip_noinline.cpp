// Lets the inliner take the functions that TensorFlow asks to keep.
#include "prepare/passes.h"

namespace skerry::prepare {

#define GEN_PASS_DEF_STRIPNOINLINE
#include "prepare/passes.h.inc"

namespace {

struct StripNoinline : impl::StripNoinlineBase<StripNoinline> {
  using Base::Base;

  void runOnOperation() override {
    for (auto function : getOperation().getOps<FuncOp>())
      function->removeAttr("tf._noinline");
  }
};

} // namespace

} // namespace skerry::prepare
