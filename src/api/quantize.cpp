#include "api/quantize.h"

#include "api/compile.h"
#include "api/quantize_report.h"
#include "backends/tflite/quantize/pipeline.h"

namespace skerry {

Error useTrainedRanges(ModuleOp module, const QuantizeOptions &options) {
  if (!options.mode)
    return Error::success();
  return runStage(module, [&](OpPassManager &passes) {
    quantize::addTrainedRangePasses(passes, *options.mode);
  });
}

Expected<QuantizeReport> quantizeModel(ModuleOp module, const QuantizeOptions &options) {
  QuantizeReport report;
  if (!options.mode)
    return report;
  std::shared_ptr<quantize::Calibrator> calibrator;
  SKERRY_TRY(runStage(module, [&](OpPassManager &passes) {
    calibrator = quantize::addCalibrationPasses(passes, options);
  }));
  std::optional<FloatReference> reference;
  if (calibrator)
    reference.emplace(module);

  SKERRY_TRY(runStage(
      module, [&](OpPassManager &passes) { quantize::addRoundingPasses(passes, options); }));
  if (options.hasIntegerActivations())
    report.floatOps = countFloatOps(module);
  if (reference)
    SKERRY_TRY(reference->compare(*calibrator, report));
  SKERRY_TRY(runStage(module, quantize::addCleanupPasses));
  return report;
}

} // namespace skerry
