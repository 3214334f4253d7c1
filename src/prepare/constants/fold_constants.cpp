// The pass that folds the constants of a function.
#include "prepare/passes.h"
#include "rewrite/fold.h"

namespace skerry::prepare {

#define GEN_PASS_DEF_FOLDCONSTANTS
#include "prepare/passes.h.inc"

namespace {

struct FoldConstants : impl::FoldConstantsBase<FoldConstants> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(foldFunction(getOperation())))
      signalPassFailure();
  }
};

} // namespace
} // namespace skerry::prepare
