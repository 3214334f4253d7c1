#pragma once

#include "analysis/shape_analysis.h"

namespace skerry::graph {

/// Runs `shapes` over all ops of `function`, and refines its result types.
LogicalResult inferFunction(FuncOp function, ShapeAnalysis &shapes);

} // namespace skerry::graph
