// Rounds the weights of layers with regard to the inputs that the samples give them.
#pragma once

#include "backends/tflite/quantize/calibration_data.h"
#include "backends/tflite/quantize/weight_groups.h"

namespace skerry::quantize {

/// Gives each group a fit for each of its modes. It runs the float `module`, and leaves it as it
/// is. If there is an `onValue`, that shares one of the runs over the samples.
Error fitWeights(ModuleOp module, MutableArrayRef<WeightGroup> groups, const CalibrationData &data,
                 const QuantizeOptions &options, ValueObserver onValue);

} // namespace skerry::quantize
