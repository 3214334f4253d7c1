// Splits a `tf_executor.island` into one island per op.
#pragma once

#include "dialects/tf_executor/islands.h"

namespace skerry::tensorflow {

/// Gives an island that only passes on edges an op that does the same.
void fillIfEmpty(tf_executor::IslandOp island);

/// Gives each op of `island` its own, with no control edges between them.
void splitIsland(tf_executor::IslandOp island);

/// Runs `action` on the graph of each function, and fails on a function that is no single graph.
LogicalResult forEachGraph(ModuleOp module,
                           function_ref<LogicalResult(tf_executor::GraphOp)> action);

} // namespace skerry::tensorflow
