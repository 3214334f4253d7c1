#pragma once

#include "dialects/tf_executor/islands.h"

namespace skerry::tensorflow {

/// Gives an island that only passes on edges an op that does the same.
void fillIfEmpty(tf_executor::IslandOp island);

/// Gives each op of `island` its own, with no control edges between them.
void splitIsland(tf_executor::IslandOp island);

} // namespace skerry::tensorflow
