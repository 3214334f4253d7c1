#include "passes/graph/passes.h"
#include "passes/rewrite/fold.h"

namespace skerry::graph {

#define GEN_PASS_DEF_FOLDCONSTANTS
#include "passes/graph/passes.h.inc"

namespace {

struct FoldConstants : impl::FoldConstantsBase<FoldConstants> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(foldFunction(getOperation())))
      signalPassFailure();
  }
};

} // namespace
} // namespace skerry::graph
