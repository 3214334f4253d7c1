// The biases of a model with int16 activations have 64 bits, which MLIR's parser refuses in a
// quantized type. So in text such a constant has a type of 32 bits, and only its value tells.
#pragma once

#include "dialects/ir.h"

namespace skerry::tfl {

/// Before printing.
void narrowBiasTypes(ModuleOp module);

/// After parsing.
void widenBiasTypes(ModuleOp module);

} // namespace skerry::tfl
