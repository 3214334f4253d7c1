#include "passes/lite/optimizations.h"
#include "passes/lite/passes.h"

namespace skerry::lite {

#define GEN_PASS_DEF_OPTIMIZE
#include "passes/lite/passes.h.inc"

namespace {

struct Optimize : impl::OptimizeBase<Optimize> {
  using Base::Base;

  void runOnOperation() override {
    static const Rules all = [] {
      Rules rules;
      addAffineRules(rules);
      addActivationRules(rules);
      addArithmeticRules(rules);
      addLayoutRules(rules);
      addPaddingRules(rules);
      addShapeVectorRules(rules);
      addSlopeRules(rules);
      addTransposeSinkingRules(rules);
      addUnitAxisRules(rules);
      return rules;
    }();
    if (failed(all.applyTo(getOperation())))
      signalPassFailure();
  }
};

} // namespace
} // namespace skerry::lite
