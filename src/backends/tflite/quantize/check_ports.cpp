// Refuses a model with an input or an output that was to become integers, and could not.
#include "backends/tflite/quantize/passes.h"
#include "dialects/diagnostics.h"
#include "eval/describe_signatures.h"
#include "support/text.h"

namespace skerry::quantize {

#define GEN_PASS_DEF_CHECKPORTS
#include "backends/tflite/quantize/passes.h.inc"

namespace {

struct CheckPorts : impl::CheckPortsBase<CheckPorts> {
  using Base::Base;

  Error checkNoneIsFloat(ArrayRef<Port> ports) const {
    for (const Port &port : ports)
      if (port.dtype == DType::F32)
        return fail("{0} has no range that integers could stand for\nLeave out --io-type{1}.",
                    quote(port.key), isCalibrated ? "" : ", or add --calibration");
    return Error::success();
  }

  Error check(ModuleOp module) const {
    for (const Signature &signature : describeSignatures(module)) {
      if (checksInputs)
        SKERRY_TRY(checkNoneIsFloat(signature.inputs));
      if (checksOutputs)
        SKERRY_TRY(checkNoneIsFloat(signature.outputs));
    }
    return Error::success();
  }

  void runOnOperation() override {
    if (failed(reportVerbatim(&getContext(), check(getOperation()))))
      signalPassFailure();
  }
};

} // namespace

} // namespace skerry::quantize
