// The nodes of a `tf_executor.graph`: islands, and the ops of TF1 control flow.
#pragma once

#include "import/node_importer.h"

namespace skerry {

bool isExecutorNode(const formats::Node &node);

/// For a back edge, this is the half at which the value arrives.
Operation *createExecutorNode(OpBuilder &builder, Location location, const formats::Node &node,
                              const NodeParts &parts, ValueRange data, ValueRange controls);

/// Creates an island that holds only `op`.
Operation *wrapInIsland(OpBuilder &builder, Operation *op, ValueRange controls);

} // namespace skerry
