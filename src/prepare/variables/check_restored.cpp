// Refuses a model that uses state which the importer marked as having no value. That matters only
// if it is still in use once the model has been cut and its dead code is gone.
#include "dialects/tf_saved_model/ops.h"
#include "prepare/passes.h"

namespace skerry::prepare {

#define GEN_PASS_DEF_CHECKRESTORED
#include "prepare/passes.h.inc"

namespace {

struct CheckRestored : impl::CheckRestoredBase<CheckRestored> {
  using Base::Base;

  void runOnOperation() override {
    auto mark = StringAttr::get(&getContext(), tf_saved_model::kNotRestored);
    getOperation().walk([&](Operation *op) {
      auto message = dyn_cast_if_present<StringAttr>(op->getDiscardableAttr(mark));
      if (!message)
        return;
      op->removeDiscardableAttr(mark);
      if (!op->use_empty()) {
        emitError(op->getLoc(), message.getValue());
        signalPassFailure();
      }
    });
  }
};

} // namespace
} // namespace skerry::prepare
