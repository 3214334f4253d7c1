#include "passes/graph/passes.h"

namespace skerry::graph {

#define GEN_PASS_DEF_STRIPNOINLINE
#include "passes/graph/passes.h.inc"

namespace {

struct StripNoinline : impl::StripNoinlineBase<StripNoinline> {
  using Base::Base;

  void runOnOperation() override {
    for (auto function : getOperation().getOps<FuncOp>())
      function->removeAttr("tf._noinline");
  }
};

} // namespace
} // namespace skerry::graph
