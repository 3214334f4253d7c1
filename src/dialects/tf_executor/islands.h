// Helpers that inspect, build and prune the islands and control edges of a graph.
#pragma once

#include "dialects/tf_executor/ops.h"

namespace skerry::tf_executor {

/// The one op of `island`, if the island yields exactly its results; else null.
Operation *getWrappedOp(IslandOp island);

/// The graph that is all of the body of `function`, or null.
GraphOp getSoleGraph(FuncOp function);

/// Checks that `function` is one graph whose islands each wrap one op, as a GraphDef's are.
LogicalResult verifyOneOpPerIsland(FuncOp function);

/// The values that `node` waits for or uses, also inside its regions.
SmallVector<Value> getInputs(Operation *node);

/// The control result of a node.
inline Value getControl(Operation *node) { return node->getResults().back(); }

/// Makes `node` wait for those of `controls` whose nodes are not yet among its operands.
void addControlInputs(Operation *node, ValueRange controls);

/// Moves `op` into a new island, whose results take the place of its own.
IslandOp moveToIsland(OpBuilder &builder, Operation *op, ValueRange controls);

/// Creates an island with a `tf.NoOp` that waits for `controls`, and returns its control result.
Value joinControls(OpBuilder &builder, Location location, ValueRange controls);

/// Erases the nodes of `graph` that neither its fetch nor one of `roots` depends on.
void prune(GraphOp graph, ArrayRef<Operation *> roots = {});

} // namespace skerry::tf_executor
