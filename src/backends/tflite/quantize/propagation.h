// Steps that work out the types of values from those of their neighbours.
#pragma once

#include "backends/tflite/quantize/constants.h"

namespace skerry::quantize {

/// One of `types` if it holds the others and `range`, or else a new one that does; or null.
QuantizedType findSpanningType(ArrayRef<QuantizedType> types, Range range);

/// Whether the steps of `type` are so much larger than those of `other` that few values are left.
bool isFarCoarser(QuantizedType type, QuantizedType other);

/// Spreads types both ways through the ops whose operands and results share one, and requantizes
/// where two meet. New pairs get the attribute `mark`. If `isUnmeasured`, the types come from
/// training alone, and an op stays without one where that would change what it computes.
void propagateScales(FuncOp function, StringRef mark, bool isUnmeasured = false);

/// Gives each constant bias the product of its op's input scale and weight scales. Weights whose
/// type is only proposed get a coarser one where the bias would overflow.
void quantizeBiases(FuncOp function, unsigned bits, StringRef mark);

/// The type of the bias of `op`, or null unless its input and weights have theirs.
QuantizedType findBiasType(Operation *op, unsigned bits);

/// Turns a `tfl.dequantize` and a `tfl.quantize` in a row into one conversion, or none.
void mergeRequantizations(FuncOp function);

/// Quantizes a float straight to the type that it would be requantized to.
void skipIntermediateTypes(FuncOp function);

} // namespace skerry::quantize
