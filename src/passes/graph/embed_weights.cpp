#include "dialects/tf_type/constants.h"
#include "passes/graph/passes.h"

namespace skerry::graph {

#define GEN_PASS_DEF_EMBEDWEIGHTS
#include "passes/graph/passes.h.inc"

namespace {

struct EmbedWeights : impl::EmbedWeightsBase<EmbedWeights> {
  using Base::Base;

  void runOnOperation() override { embedWeights(getOperation()); }
};

} // namespace
} // namespace skerry::graph
