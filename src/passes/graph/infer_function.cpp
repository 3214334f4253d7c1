#include "passes/graph/infer_function.h"

#include "dialects/table/table_op.h"
#include "passes/rewrite/rules.h"

namespace skerry::graph {

LogicalResult inferFunction(FuncOp function, ShapeAnalysis &shapes) {
  WalkResult result = function.walk([&](TableOp op) -> WalkResult {
    if (Error error = shapes.visit(op))
      return emitError(op.getLoc(), toString(std::move(error)))
             << "\nCheck the shapes of the model's inputs, which --input sets.";
    return WalkResult::advance();
  });
  updateResultTypes(function);
  return failure(result.wasInterrupted());
}

} // namespace skerry::graph
