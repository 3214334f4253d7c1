#include "api/quantize.h"

#include "api/compile.h"
#include "api/quantized_runs.h"
#include "backends/tflite/quantize/layer_names.h"
#include "backends/tflite/quantize/pipeline.h"
#include "backends/tflite/quantize/trained.h"

namespace skerry {

Expected<QuantizeOptions> prepareForQuantization(ModuleOp module, const QuantizeOptions &options) {
  if (!options.mode)
    return options;
  QuantizeOptions adapted = quantize::adaptToTraining(module, options);
  SKERRY_TRY(runStage(
      module, [&](OpPassManager &passes) { quantize::addPassesBeforeLowering(passes, adapted); }));
  return adapted;
}

Expected<QuantizeReport> quantizeModel(ModuleOp module, const QuantizeOptions &options) {
  std::shared_ptr<quantize::Calibrator> calibrator;
  SKERRY_TRY(runStage(module, [&](OpPassManager &passes) {
    calibrator = quantize::addQuantizePasses(passes, options);
  }));
  if (calibrator)
    SKERRY_TRY(measureInLiteRt(module, *calibrator));
  QuantizeReport report = calibrator ? calibrator->report : QuantizeReport();
  if (options.hasIntegerActivations())
    report.floatOps = quantize::countFloatOps(module);
  return report;
}

} // namespace skerry
