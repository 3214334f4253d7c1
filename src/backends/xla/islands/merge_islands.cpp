#include "backends/xla/islands/merge_islands.h"

namespace skerry::xla {

using namespace tf_executor;

IslandOp mergeIslands(ArrayRef<IslandOp> islands, Operation *place) {
  Block *nodes = place->getBlock();
  DenseSet<Operation *> members(llvm::from_range, islands);
  auto isOutside = [&](OpOperand &use) {
    return !members.contains(nodes->findAncestorOpInBlock(*use.getOwner()));
  };
  SetVector<Value> controls;
  SmallVector<Value> outputs, yielded;
  for (IslandOp island : islands) {
    for (Value control : island.getControlInputs())
      if (!members.contains(control.getDefiningOp()))
        controls.insert(control);
    for (auto [output, inner] :
         llvm::zip(island.getOutputs(), island.getBody()->back().getOperands())) {
      output.replaceUsesWithIf(inner, std::not_fn(isOutside));
      if (!output.use_empty()) {
        outputs.push_back(output);
        yielded.push_back(inner);
      }
    }
  }
  OpBuilder builder(place);
  Location location = nodes->getParentOp()->getLoc();
  auto merged = IslandOp::create(builder, location, ValueRange(outputs).getTypes(),
                                 builder.getType<ControlType>(), controls.getArrayRef());
  Block *body = builder.createBlock(&merged.getBodyRegion());
  for (auto [before, after] : llvm::zip(outputs, merged.getOutputs()))
    before.replaceAllUsesWith(after);
  for (IslandOp island : islands) {
    island.getBody()->back().erase();
    body->getOperations().splice(body->end(), island.getBody()->getOperations());
    island.getControl().replaceAllUsesWith(merged.getControl());
    island.erase();
  }
  YieldOp::create(builder, location, yielded);
  return merged;
}

} // namespace skerry::xla
