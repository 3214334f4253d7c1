// Fake quantization as pairs of `tfl.quantize` and `tfl.dequantize`, for the quantizer to take up.
#pragma once

#include "dialects/tfl/quantize_pairs.h"
#include "rewrite/rules.h"

namespace skerry::legalize {

bool isFakeQuant(Operation *op);

/// The unsigned type whose levels span the range of `op`, if that is a fake quantization with a
/// constant range. It has all the levels of 4, 8 or 16 bits, unless it `usesExactBits`.
QuantizedType findTrainedType(Operation *op, bool usesExactBits);

/// Puts a pair of that type after each fake quantization that has none.
void annotateFakeQuant(FuncOp function, bool usesExactBits);

/// Rules that let the rounding of weights come last, after their changes of layout.
void addFakeQuantLayoutRules(Rules &rules);

/// The rule that replaces a fake quantization by a pair.
void addFakeQuantPairRules(Rules &rules);

} // namespace skerry::legalize
