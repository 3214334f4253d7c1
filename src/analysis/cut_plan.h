// Where to cut a signature so that it loses some ops, and as little else as possible.
#pragma once

#include "dialects/ir.h"

namespace skerry {

struct CutPlan {
  SmallVector<unsigned> keptInputs, keptOutputs; // by position
  SmallVector<Value> newInputs, newOutputs;
};

/// The values in the block of `op` that it or an op inside it uses.
SmallVector<Value> findInputsOf(Operation *op);

/// Each op in `body` that `isUnwanted` goes with all that is before it or with all that is after
/// it, whichever has fewer layers.
CutPlan planCut(Block &body, function_ref<bool(Operation *)> isUnwanted,
                function_ref<bool(Value)> canBePort);

} // namespace skerry
