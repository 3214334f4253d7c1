// Chooses the range of each activation from the samples, and adapts the model to integers.
#pragma once

#include "backends/tflite/quantize/calibration.h"
#include "backends/tflite/quantize/calibration_data.h"

namespace skerry::quantize {

/// Hooks that fill `profiles` in while a model runs.
CalibrationData::Observer fillProfiles(Profiles &profiles, unsigned bits);

/// Works in three steps, from the `profiles` of all samples.
class RangeChooser {
public:
  RangeChooser(ModuleOp module, Profiles &profiles, const QuantizeOptions &options)
      : module(module), profiles(profiles), options(options) {}

  Error adaptModel(const CalibrationData &data);

  /// For a run of the adapted model over the samples.
  ValueObserver startHistograms();

  /// Leaves the ranges in the module, as `quantfork.stats`.
  void recordRanges();

private:
  ModuleOp module;
  Profiles &profiles;
  const QuantizeOptions &options;
  llvm::MapVector<Value, kernels::Histogram> histograms;
};

} // namespace skerry::quantize
