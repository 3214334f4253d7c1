// The conversion of TF1's reference variables to resources, for the passes that share it.
#pragma once

#include "dialects/ir.h"

namespace skerry::prepare {

/// Turns TF1's variables into resources, and the ops on their references into ops on handles.
void convertReferences(FuncOp function);

} // namespace skerry::prepare
