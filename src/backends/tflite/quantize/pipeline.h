// The stages of `convert --quantize`.
#pragma once

#include "backends/tflite/quantize/options.h"

#include "mlir/Pass/PassManager.h"

namespace skerry::quantize {

class Calibrator;

/// Takes over the ranges that a prepared model was trained with, if `mode` has use for them. It
/// must come before the lowering, which spells fake quantization out.
void addTrainedRangePasses(OpPassManager &passes, Quantization mode);

/// Quantizes `tfl` IR that is ready to be written. `options` must have a mode.
void addQuantizePasses(OpPassManager &passes, const QuantizeOptions &options);

// The three parts of `addQuantizePasses`, for a caller that looks at the model in between.

/// Leaves a float model with its ranges. Returns what will have run it, or null without samples.
std::shared_ptr<Calibrator> addCalibrationPasses(OpPassManager &passes,
                                                 const QuantizeOptions &options);

/// Leaves the quantized model, whose ops still lead to their float originals.
void addRoundingPasses(OpPassManager &passes, const QuantizeOptions &options);

void addCleanupPasses(OpPassManager &passes);

} // namespace skerry::quantize
