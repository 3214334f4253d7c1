// Canonicalization patterns for launches and clusters that only pass values through.
#include "dialects/tf/ops.h"
#include "dialects/tf_device/regions.h"

namespace skerry::tf_device {

LogicalResult LaunchOp::canonicalize(LaunchOp launch, PatternRewriter &rewriter) {
  Block &block = blockOf(launch);
  if (!llvm::hasSingleElement(block) || block.back().getOperandTypes() != launch->getResultTypes())
    return failure();
  rewriter.replaceOp(launch, block.back().getOperands());
  return success();
}

/// A device cannot return strings, so those that only pass through go around the cluster. Other
/// values stay, as returning one is what puts it on the device.
LogicalResult ClusterOp::canonicalize(ClusterOp cluster, PatternRewriter &rewriter) {
  llvm::BitVector passed(cluster->getNumResults());
  for (auto [result, source] : resultsWithSources(cluster)) {
    if (toDType(source.getType()) == DType::String &&
        source.getParentBlock() != &blockOf(cluster) &&
        llvm::none_of(result.getUsers(), llvm::IsaPred<tf::AssignVariableOp>)) {
      rewriter.replaceAllUsesWith(result, source);
      passed.set(result.getResultNumber());
    }
  }
  if (passed.none())
    return failure();
  Operation *terminator = &blockOf(cluster).back();
  rewriter.modifyOpInPlace(terminator, [&] { terminator->eraseOperands(passed); });
  rewriter.eraseOpResults(cluster, passed);
  return success();
}

} // namespace skerry::tf_device
