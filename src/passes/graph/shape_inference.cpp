#include "passes/graph/passes.h"
#include "passes/rewrite/fold.h"

namespace skerry::graph {

#define GEN_PASS_DEF_SHAPEINFERENCE
#include "passes/graph/passes.h.inc"

namespace {

struct ShapeInference : impl::ShapeInferenceBase<ShapeInference> {
  using Base::Base;

  void runOnOperation() override {
    ShapeAnalysis shapes;
    if (failed(inferFunction(getOperation(), shapes)))
      signalPassFailure();
  }
};

} // namespace
} // namespace skerry::graph
