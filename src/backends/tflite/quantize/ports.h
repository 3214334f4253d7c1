// Gives the inputs and outputs of a quantized function integer types.
#pragma once

#include "dialects/tfl/quantize_pairs.h"

namespace skerry::quantize {

/// Gives the type of a port from that of the value inside the function, or null to leave it float.
using PortType = function_ref<QuantizedType(QuantizedType inside)>;

/// Makes the inputs that are only quantized, and the outputs that are dequantized, integers. An
/// output is shared if other ops use its floats too.
void quantizePorts(FuncOp function, PortType inputType, PortType outputType,
                   bool skipsSharedOutputs);

} // namespace skerry::quantize
