// Runs the quantizer's stages, and reports what they cost the model.
#pragma once

#include "api/convert.h"
#include "dialects/ir.h"

namespace skerry {

/// Takes over the ranges that the prepared `module` was trained with, if the mode has use for them.
/// It must come before the lowering, which spells fake quantization out. Returns the options to go
/// on with, which keep the trained widths.
Expected<QuantizeOptions> prepareForQuantization(ModuleOp module, const QuantizeOptions &options);

/// Quantizes `tfl` IR that is ready to be written. `options` must have a mode.
Expected<QuantizeReport> quantizeModel(ModuleOp module, const QuantizeOptions &options);

} // namespace skerry
