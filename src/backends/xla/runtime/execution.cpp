#include "backends/xla/runtime/execution.h"

#include "backends/xla/runtime/tiles.h"
#include "dialects/tf_device/regions.h"

namespace skerry::xla {

using namespace tf;
using namespace tf_device;

namespace {

/// The part of a tensor that one core holds.
struct Share {
  int64_t core;
  int64_t tile;
};

SmallVector<Share> sharesOf(const Sharding &sharding, int64_t cores) {
  SmallVector<Share> shares;
  for (auto [index, core] :
       llvm::enumerate(sharding.isReplicated() ? axesBetween(0, cores) : sharding.cores))
    shares.push_back(
        {core, sharding.isTiled() ? static_cast<int64_t>(index) / sharding.copies() : 0});
  return shares;
}

class Execution {
public:
  Execution(ClusterFuncOp cluster, const Shardings &shardings, int64_t cores)
      : cluster(cluster), around(dyn_cast<ParallelExecuteOp>(cluster->getParentOp())),
        shardings(shardings), cores(cores), builder(around ? around.getOperation() : cluster),
        operands(cores) {}

  LogicalResult check() {
    Block &block = *cluster->getBlock();
    if (around && (!llvm::hasNItems(block, 2) ||
                   !llvm::equal(cluster->getResults(), block.back().getOperands())))
      return cluster.emitOpError("shares a region of a parallel_execute\n"
                                 "Give it a region that only returns its results.");
    for (OpResult result : cluster->getResults())
      visible.push_back(around ? resultOf(block.back().getOpOperand(result.getResultNumber()))
                               : result);
    for (auto [operand, sharding] : llvm::zip(cluster->getOperands(), shardings.inputs)) {
      auto parts = operand.getDefiningOp<TPUPartitionedInputV2Op>();
      size_t count = !parts ? 0 : parts.getIsPacked() ? cores : parts->getNumOperands();
      if (failed(checkSharding(operand, sharding, count)))
        return failure();
    }
    for (auto [result, sharding] : llvm::zip(cluster->getResults(), shardings.outputs)) {
      Operation *parts = findPartitioner(result);
      if (parts && !outside(result).hasOneUse())
        return parts->emitOpError(
            "shares its operand with another op\n"
            "Use its results there, or return the value twice from the cluster.");
      if (failed(checkSharding(result, sharding, parts ? parts->getNumResults() : 0)))
        return failure();
    }
    return success();
  }

  void replace(ValueRange programs, ArrayRef<std::string> devices) {
    for (auto [operand, sharding] : llvm::zip(cluster->getOperands(), shardings.inputs))
      distribute(operand, sharding);
    SmallVector<SmallVector<Type>> types(cores);
    for (auto [result, sharding] : llvm::zip(cluster->getResults(), shardings.outputs))
      for (Share share : sharesOf(sharding, cores))
        types[share.core].push_back(tileType(result.getType(), sharding));

    SmallVector<Operation *> launches;
    for (int64_t core : llvm::seq(cores)) {
      operands[core].push_back(programs[core]);
      auto execute = create<TPUExecuteOp>(builder, cluster.getLoc(), types[core], operands[core]);
      launches.push_back(wrapInLaunch(execute, devices[core]));
    }
    SmallVector<ValueRange> results = runInParallel(launches);
    for (auto [result, sharding] : llvm::zip(cluster->getResults(), shardings.outputs))
      collect(result, sharding, results);
    (around ? around.getOperation() : cluster)->erase();
  }

private:
  /// `parts` is 0 unless the host has the tensor in parts already.
  LogicalResult checkSharding(Value value, const Sharding &sharding, size_t parts) {
    if (parts && (parts != sharesOf(sharding, cores).size() || std::cmp_not_equal(parts, cores)))
      return cluster.emitOpError("has a partitioned operand or result that does not match its "
                                 "sharding\nTile or replicate it, with one part for each core.");
    if (!canTile(value.getType(), sharding))
      return cluster.emitOpError("has a sharding that cuts an axis which its tensor lacks\n"
                                 "Give it one number of tiles for each axis.");
    return success();
  }

  Value outside(OpResult result) { return visible[result.getResultNumber()]; }

  Operation *findPartitioner(OpResult result) {
    auto users = outside(result).getUsers();
    auto found = llvm::find_if(users, llvm::IsaPred<TPUPartitionedOutputV2Op>);
    return found == users.end() ? nullptr : *found;
  }

  void distribute(Value operand, const Sharding &sharding) {
    SmallVector<Share> shares = sharesOf(sharding, cores);
    if (auto parts = operand.getDefiningOp<TPUPartitionedInputV2Op>()) {
      for (auto [index, share] : llvm::enumerate(shares))
        operands[share.core].push_back(parts.getOperand(parts.getIsPacked() ? 0 : index));
      return;
    }
    SmallVector<Value> tiles = splitIntoTiles(builder, cluster.getLoc(), operand, sharding);
    for (Share share : shares)
      operands[share.core].push_back(tiles[share.tile]);
  }

  /// Returns the results of each of `launches`.
  SmallVector<ValueRange> runInParallel(ArrayRef<Operation *> launches) {
    if (!around && cores == 1)
      return {launches.front()->getResults()};
    Operation *parallel = wrapInParallelExecute(builder, launches);
    ValueRange rest = around ? addOtherRegions(parallel) : parallel->getResults();
    SmallVector<ValueRange> results;
    for (Operation *launch : launches) {
      results.push_back(rest.take_front(launch->getNumResults()));
      rest = rest.drop_front(launch->getNumResults());
    }
    return results;
  }

  /// Replaces `parallel` by an op that has its regions in the place of the cluster's, among those
  /// of `around`. Returns what became of its results.
  ValueRange addOtherRegions(Operation *parallel) {
    OperationState state(around.getLoc(), around->getName(), {}, {}, around->getAttrs());
    size_t first = 0;
    for (Region &region : around->getRegions()) {
      bool isOwn = &region == cluster->getParentRegion();
      if (isOwn)
        first = state.types.size();
      for (Region &part : isOwn ? parallel->getRegions() : MutableArrayRef(region)) {
        llvm::append_range(state.types, part.front().back().getOperandTypes());
        state.addRegion()->takeBody(part);
      }
    }
    size_t count = parallel->getNumResults();
    parallel->erase();
    ValueRange results = builder.create(state)->getResults();
    ValueRange old = around->getResults();
    size_t after = results.size() - first - count;
    IRRewriter rewriter(builder);
    rewriter.replaceAllUsesWith(old.take_front(first), results.take_front(first));
    rewriter.replaceAllUsesWith(old.take_back(after), results.take_back(after));

    return results.slice(first, count);
  }

  /// Takes the cores' shares of `result` from the front of `results`.
  void collect(OpResult result, const Sharding &sharding, MutableArrayRef<ValueRange> results) {
    SmallVector<Value> parts, tiles;
    for (Share share : sharesOf(sharding, cores)) {
      parts.push_back(results[share.core].front());
      results[share.core] = results[share.core].drop_front();
      if (share.tile == std::ssize(tiles))
        tiles.push_back(parts.back());
    }
    if (Operation *partitioner = findPartitioner(result)) {
      partitioner->replaceAllUsesWith(parts);
      partitioner->erase();
    } else {
      outside(result).replaceAllUsesWith(
          joinTiles(builder, cluster.getLoc(), tiles, result.getType(), sharding));
    }
  }

  ClusterFuncOp cluster;
  ParallelExecuteOp around; // may be null
  const Shardings &shardings;
  int64_t cores;
  OpBuilder builder;
  SmallVector<SmallVector<Value>> operands; // of each core
  SmallVector<Value> visible;               // the results as the ops after the cluster know them
};

} // namespace

LogicalResult replaceByExecution(ClusterFuncOp cluster, const Shardings &shardings,
                                 ValueRange programs, ArrayRef<std::string> devices) {
  Execution execution(cluster, shardings, std::ssize(devices));
  if (failed(execution.check()))
    return failure();
  execution.replace(programs, devices);
  return success();
}

} // namespace skerry::xla
