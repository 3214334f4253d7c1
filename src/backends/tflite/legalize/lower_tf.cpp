// The two passes with which `convert` runs all lowering rules.
#include "backends/tflite/legalize/lowering.h"
#include "backends/tflite/legalize/passes.h"

namespace skerry::legalize {

#define GEN_PASS_DEF_DECOMPOSETF
#define GEN_PASS_DEF_LOWERTF
#include "backends/tflite/legalize/passes.h.inc"

namespace {

struct DecomposeTf : impl::DecomposeTfBase<DecomposeTf> {
  using Base::Base;

  void runOnOperation() override {
    // Idioms go first, since decomposing their parts would hide them.
    Rules idioms;
    addActivationIdioms(idioms);
    addNormalizationIdioms(idioms);
    // A batch normalization that computes its statistics is such an idiom once it is decomposed.
    Rules decompositions = getFamilies().decompose;
    addNormalizationIdioms(decompositions);
    if (failed(idioms.applyTo(getOperation())) || failed(decompositions.applyTo(getOperation())))
      signalPassFailure();
  }
};

struct LowerTf : impl::LowerTfBase<LowerTf> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(getLowerings().applyTo(getOperation())))
      signalPassFailure();
  }
};

} // namespace

} // namespace skerry::legalize
