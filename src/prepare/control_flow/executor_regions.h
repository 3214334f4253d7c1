// TF1 spells control flow with dataflow nodes. These functions find the nodes of one construct, and
// move them into graphs of their own, inside an island with an `IfRegion` or a `WhileRegion`.
#pragma once

#include "dialects/tf_executor/islands.h"

namespace skerry::prepare {

/// Each converts the outermost constructs of its kind in `graph`.
LogicalResult structureLoops(tf_executor::GraphOp graph);
LogicalResult structureConditionals(tf_executor::GraphOp graph);

/// `type` with no shape and no reference: the type of a value that passes through control flow.
Type getCarriedType(Type type);

/// Replaces `node` by an island that passes on `value`, which stands for all the node's data
/// results. The island waits for the node's control edges.
void replaceByCopy(Operation *node, Value value);

/// Fills `region` with an empty graph that fetches `results`, and a yield of those.
tf_executor::GraphOp createGraph(Region &region, ValueRange results, ValueRange controls = {});

/// Moves `node` to the end of `graph`.
void moveInto(tf_executor::GraphOp graph, Operation *node);

/// Reports that the control flow at `node` is not of a form that TensorFlow's API builds.
LogicalResult refuseUnstructured(Operation *node);

} // namespace skerry::prepare
