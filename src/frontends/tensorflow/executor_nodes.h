// The nodes of TF1 control flow, which become ops of `tf_executor` instead of islands.
#pragma once

#include "frontends/tensorflow/node_importer.h"

namespace skerry {

bool isExecutorNode(const formats::Node &node);

/// For a back edge, this is the half at which the value arrives.
Operation *createExecutorNode(OpBuilder &builder, Location location, const formats::Node &node,
                              const NodeParts &parts, ValueRange data, ValueRange controls);

} // namespace skerry
