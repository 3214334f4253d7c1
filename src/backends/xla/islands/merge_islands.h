// Merges several `tf_executor` islands into one.
#pragma once

#include "dialects/tf_executor/islands.h"

namespace skerry::xla {

/// Replaces `islands` by one in front of `place`, with their ops in this order. It yields the
/// values that other nodes use.
tf_executor::IslandOp mergeIslands(ArrayRef<tf_executor::IslandOp> islands, Operation *place);

} // namespace skerry::xla
