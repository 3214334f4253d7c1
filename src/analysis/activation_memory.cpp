#include "analysis/activation_memory.h"

#include "dialects/tf_type/types.h"

namespace skerry {

uint64_t sizeInMemory(Value value) {
  std::optional<DType> dtype = toDType(value.getType());
  if (!dtype || !isRanked(value))
    return 0;
  uint64_t bytes = sizeOf(*dtype);
  for (int64_t size : shapeOf(value))
    bytes = llvm::SaturatingMultiply<uint64_t>(bytes, size == kDynamicDim ? 1 : size);
  return bytes;
}

uint64_t findPeakActivations(Block &block) {
  uint64_t live = 0, peak = 0;
  DenseMap<Operation *, uint64_t> freedAfter;
  auto allocate = [&](Value value, Operation *last) {
    for (Operation *user : value.getUsers())
      if (Operation *here = block.findAncestorOpInBlock(*user); here && last->isBeforeInBlock(here))
        last = here;
    live += sizeInMemory(value);
    freedAfter[last] += sizeInMemory(value);
  };
  // Inputs keep their contents for the next run.
  for (Value argument : block.getArguments())
    allocate(argument, &block.back());
  for (Operation &op : block) {
    if (op.getNumOperands() > 0)
      for (Value result : op.getResults())
        allocate(result, &op);
    uint64_t inside = 0;
    for (Region &region : op.getRegions())
      for (Block &nested : region)
        inside = std::max(inside, findPeakActivations(nested));
    peak = std::max(peak, llvm::SaturatingAdd(live, inside));
    live -= freedAfter.lookup(&op);
  }
  return peak;
}

} // namespace skerry
