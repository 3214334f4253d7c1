// `tfl-optimize`, and the passes that apply one of its families of rules alone.
#include "backends/tflite/legalize/lowering.h"
#include "backends/tflite/optimize/optimizations.h"
#include "backends/tflite/optimize/passes.h"
#include "rewrite/patterns.h"

namespace skerry::optimize {

#define GEN_PASS_DEF_OPTIMIZE
#define GEN_PASS_DEF_OPTIMIZEBROADCASTS
#define GEN_PASS_DEF_OPTIMIZEOPORDER
#define GEN_PASS_DEF_SINKTRANSPOSES
#include "backends/tflite/optimize/passes.h.inc"

namespace {

struct Optimize : impl::OptimizeBase<Optimize> {
  using Base::Base;

  LogicalResult initialize(MLIRContext *) override {
    addIdentityRules(rules);
    if (canonicalizes)
      addCanonicalRules(rules);
    addAffineRules(rules);
    addActivationRules(rules);
    addIdiomRules(rules);
    legalize::addActivationIdioms(rules);
    addArithmeticRules(rules);
    addLogicRules(rules);
    addLayoutRules(rules);
    addPaddingRules(rules);
    addResamplingRules(rules);
    addDenseRules(rules);
    addAffineInputRules(rules, !keepsScaleBeforeDense);
    addMatmulRules(rules);
    addSearchRules(rules);
    addShapeVectorRules(rules);
    addSlicingRules(rules);
    addSlopeRules(rules);
    addTransposeSinkingRules(rules);
    addUnitAxisRules(rules);
    addBroadcastRules(rules);
    addWideningRules(rules);
    return success();
  }

  void runOnOperation() override {
    if (failed(mergesConstants ? applyAndMergeConstants(rules, getOperation())
                               : rules.applyTo(getOperation())))
      signalPassFailure();
  }

  Rules rules;
};

struct OptimizeBroadcasts : impl::OptimizeBroadcastsBase<OptimizeBroadcasts> {
  using Base::Base;

  void runOnOperation() override {
    Rules rules;
    addBroadcastRules(rules, {.shrinksConstants = true, .trustsDynamicSizes = trustsDynamicSizes});
    if (failed(applyAndMergeConstants(rules, getOperation())))
      signalPassFailure();
  }
};

struct OptimizeOpOrder : impl::OptimizeOpOrderBase<OptimizeOpOrder> {
  using Base::Base;

  void runOnOperation() override {
    Rules rules;
    addWideningRules(rules);
    if (failed(applyAndMergeConstants(rules, getOperation())))
      signalPassFailure();
  }
};

struct SinkTransposes : impl::SinkTransposesBase<SinkTransposes> {
  using Base::Base;

  void runOnOperation() override {
    Rules rules;
    addTransposeSinkingRules(rules);
    if (failed(applyAndMergeConstants(rules, getOperation())))
      signalPassFailure();
  }
};

} // namespace

LogicalResult tidy(FuncOp function) {
  Rules rules;
  addIdentityRules(rules);
  addCanonicalRules(rules);
  addPaddingRules(rules);
  return rules.applyTo(function);
}

} // namespace skerry::optimize
