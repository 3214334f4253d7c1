// The quantization parameters of a .tflite's tensor that its type cannot hold, such as the range of
// an int8 tensor or the scale of a float one. No kernel reads them, but apps and tools may.
#pragma once

#include "dialects/ir.h"
#include "formats/tflite/model.h"

namespace skerry::tfl {

/// On an argument, or on an op, where it describes the results and then the intermediate tensors.
constexpr llvm::StringLiteral kUnusedQuantization = "tfl.unused_quantization";

/// A list with a dictionary for each of `tensors`; null if all are empty.
Attribute encodeUnusedQuantization(Builder builder, ArrayRef<formats::lite::Quantization> tensors);

/// `attr` may be null.
SmallVector<formats::lite::Quantization, 0> decodeUnusedQuantization(Attribute attr);

} // namespace skerry::tfl
