#include "passes/lower/lowering.h"
#include "passes/lower/passes.h"

namespace skerry::lower {

#define GEN_PASS_DEF_LEGALIZETF
#include "passes/lower/passes.h.inc"

namespace {

struct LegalizeTf : impl::LegalizeTfBase<LegalizeTf> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(getLowerings().applyTo(getOperation())))
      signalPassFailure();
  }
};

} // namespace
} // namespace skerry::lower
