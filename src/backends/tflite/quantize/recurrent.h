// Quantizes the fused recurrent ops, whose kernels prescribe a type for each operand.
#pragma once

#include "backends/tflite/quantize/scheme.h"

namespace skerry::quantize {

/// Gives the operands of each fused LSTM and SVDF the types that its integer kernel prescribes,
/// where the range of its state is recorded.
void quantizeRecurrentOps(FuncOp function, IntegerFormat activations);

} // namespace skerry::quantize
