#include "passes/graph/infer_function.h"
#include "passes/graph/passes.h"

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
