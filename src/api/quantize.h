#pragma once

#include "api/quantize_options.h"
#include "dialects/ir.h"

namespace skerry {

/// Refuses options that contradict each other, before any work is done.
Error checkOptions(const QuantizeOptions &options, bool writesTflite);

/// Takes over the ranges that the prepared `module` was trained with, if the mode has use for them.
/// It must come before the lowering, which spells fake quantization out.
Error adoptTrainedRanges(ModuleOp module, const QuantizeOptions &options);

/// Quantizes `tfl` IR that is ready to be written. Without a mode, it does nothing.
Expected<QuantizeReport> quantizeModel(ModuleOp module, const QuantizeOptions &options);

} // namespace skerry
