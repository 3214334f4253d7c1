#include "passes/lower/lowering.h"
#include "passes/lower/passes.h"

namespace skerry::lower {

#define GEN_PASS_DEF_PREPARETF
#include "passes/lower/passes.h.inc"

namespace {

struct PrepareTf : impl::PrepareTfBase<PrepareTf> {
  using Base::Base;

  void runOnOperation() override {
    // Idioms go first, since decomposing their parts would hide them.
    Rules idioms;
    addActivationIdioms(idioms);
    addNormalizationIdioms(idioms);
    if (failed(idioms.applyTo(getOperation())) ||
        failed(getDecompositions().applyTo(getOperation())))
      signalPassFailure();
  }
};

} // namespace
} // namespace skerry::lower
