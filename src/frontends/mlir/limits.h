// Refuses MLIR text that is nested too deeply, or whose tensors are too large, to process safely.
#pragma once

#include "dialects/ir.h"

namespace skerry {

/// MLIR's parser and printer recurse along the nesting of the text, and spell aliases out. This
/// refuses text on which they would overflow the stack or never finish.
Error checkNesting(StringRef text);

/// Holds the tensors of `module` to the limits that the readers of the other formats apply.
Error checkTensorSizes(ModuleOp module);

} // namespace skerry
