// Records each op's arithmetic cost in the attribute `_arithmetic_count`, with -1 for unknown.
#include "analysis/arithmetic_count.h"
#include "compat/tflite/passes.h"

namespace skerry::compat {

#define GEN_PASS_DEF_ANNOTATEARITHMETICCOUNT
#include "compat/tflite/passes.h.inc"

namespace {

struct AnnotateArithmeticCount : impl::AnnotateArithmeticCountBase<AnnotateArithmeticCount> {
  using Base::Base;

  void runOnOperation() override {
    Builder builder(&getContext());
    getOperation().walk([&](Operation *op) {
      if (int64_t count = countArithmetic(op).value_or(-1); count != 0)
        op->setDiscardableAttr("_arithmetic_count", builder.getI64IntegerAttr(count));
    });
  }
};

} // namespace

} // namespace skerry::compat
