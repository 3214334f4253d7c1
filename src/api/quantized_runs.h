// Runs a model that has just been quantized in LiteRT, for the report on its error.
#pragma once

#include "api/runtime.h"
#include "backends/tflite/quantize/calibrator.h"

namespace skerry {

/// The results of the `firstCalls` of a calibration, for each of its entries.
using CallResults = std::vector<std::vector<Tensors>>;

struct QuantizedRuns {
  std::string runtime;              // as `describeRuntimes` has it
  std::vector<CallResults> results; // one for each runtime
};

/// Whether there is a LiteRT, and the results of `module` there would be comparable.
bool canRunInLiteRt(ModuleOp module);

/// Fails with a `RunFailure` if LiteRT gives no results. `inEvaluator` is the time for one call.
Expected<QuantizedRuns> runInLiteRt(ModuleOp module, const quantize::Calibrator &calibrator,
                                    Seconds inEvaluator);

} // namespace skerry
