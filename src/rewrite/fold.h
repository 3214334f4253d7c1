// Shape inference and constant folding over a whole function.
#pragma once

#include "analysis/shape_analysis.h"

namespace skerry {

/// Runs `shapes` over `function`, and refines the types of all its values.
LogicalResult inferFunction(FuncOp function, ShapeAnalysis &shapes);

/// Also folds constants, takes branches that are certain, and removes ops that change nothing.
LogicalResult foldFunction(FuncOp function);

} // namespace skerry
