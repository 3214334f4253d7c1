// The pass that copies large constants into the IR, so that they can be printed.
#include "compat/graph/passes.h"
#include "dialects/tf_type/constants.h"

namespace skerry::compat {

#define GEN_PASS_DEF_EMBEDWEIGHTS
#include "compat/graph/passes.h.inc"

namespace {

struct EmbedWeights : impl::EmbedWeightsBase<EmbedWeights> {
  using Base::Base;

  void runOnOperation() override { embedWeights(getOperation()); }
};

} // namespace
} // namespace skerry::compat
