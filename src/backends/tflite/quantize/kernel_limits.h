// The scales and sizes beyond which an integer kernel overflows, aborts or fails to load.
#pragma once

#include "backends/tflite/quantize/scheme.h"

namespace skerry::quantize {

/// `operands` has a type for each operand of `op`, which is null where that is not quantized.
bool isWithinKernelLimits(Operation *op, ArrayRef<QuantizedType> operands, QuantizedType result);

/// `range`, or a wider one if the producer of `value` cannot take `steps` steps that fine.
Range widenForKernel(Value value, Range range, int64_t steps);

/// Keeps in float the copy of a constant that a function returns. XNNPACK takes the dequantization
/// of a constant for a constant, and never writes it to an output.
void keepReturnedConstantsInFloat(ModuleOp module);

/// Gives a bias of zeros to each dense layer that has none. Without a bias of 64 bits, the kernel
/// for int16 sums in 32.
void addZeroBiases(ModuleOp module);

/// Whether the kernel for float inputs would overflow on the sum of one channel's int8 weights.
bool overflowsHybridKernel(Operation *op, QuantizedType weightsType, ArrayRef<Range> ranges);

} // namespace skerry::quantize
