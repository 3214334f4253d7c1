// Fills in a detector's post-processing function with TFLite's custom op.
#pragma once

#include "dialects/ir.h"

namespace skerry::legalize {

constexpr llvm::StringLiteral kDetection = "TFLite_Detection_PostProcess";

/// Makes `function` the runtime's op for a detector's last steps, with `attrs` as its options.
Error fuseDetection(FuncOp function, DictionaryAttr attrs);

} // namespace skerry::legalize
