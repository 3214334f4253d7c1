// Reports each `tfl` op whose types, ranks or operands the runtime's kernel does not accept.
#include "backends/tflite/legalize/passes.h"
#include "dialects/table/hooks.h"
#include "dialects/tfl/builtin.h"
#include "shapes/verifiers.h"
#include "targets/target.h"

namespace skerry::legalize {

#define GEN_PASS_DEF_RUNTIMEVERIFY
#include "backends/tflite/legalize/passes.h.inc"

namespace {

struct RuntimeVerify : impl::RuntimeVerifyBase<RuntimeVerify> {
  using Base::Base;

  void runOnOperation() override {
    const Target &target = Target::of(getOperation());
    getOperation().walk([&](TableOp op) {
      if (std::optional<std::string> obstacle = target.findObstacle(op)) {
        op.emitError(*obstacle);
        signalPassFailure();
      } else if (failed(reportInvalid(op, checkLiteOp(op)))) {
        signalPassFailure();
      }
    });
  }
};

} // namespace
} // namespace skerry::legalize
