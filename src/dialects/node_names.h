// An op's location records the node that it came from, as `fused["Conv2D:", "name@function"]`.
#pragma once

#include "dialects/ir.h"

namespace skerry {

/// `function` is empty for a node of the top-level graph.
Location makeNodeLocation(MLIRContext *context, StringRef opType, StringRef name,
                          StringRef function);

/// The name of the node at `location`; empty if it records none.
StringRef getNodeName(Location location);

/// The same with its function, as in "name@function".
StringRef getQualifiedNodeName(Location location);

/// TensorFlow's name for the type of the node at `location`; empty if it records none.
StringRef getNodeOpType(Location location);

/// "node 'dense/MatMul'", or "model.mlir:3:8" for an op that was written by hand.
std::string describePlace(Location location);

} // namespace skerry
