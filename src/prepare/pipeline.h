// The first stage of every conversion.
#pragma once

#include "support/llvm.h"

#include "mlir/Pass/PassManager.h"

namespace skerry {

/// These two turn what TensorFlow saved into plain dataflow. The first structures control flow and
/// inlines calls. The second freezes read-only variables, infers shapes and folds constants; its
/// tables may read the assets in `folder`.
void addInliningPasses(OpPassManager &passes);
void addFreezingPasses(OpPassManager &passes, StringRef folder);

} // namespace skerry
