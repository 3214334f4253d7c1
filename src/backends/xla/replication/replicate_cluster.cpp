#include "backends/xla/replication/replicate_cluster.h"

#include "backends/xla/clustering/op_group.h"
#include "dialects/tf/ops.h"
#include "dialects/tf_device/attributes.h"
#include "dialects/tf_device/regions.h"
#include "support/text.h"

#include <mlir/IR/IRMapping.h>
#include <mlir/IR/Iterators.h>

namespace skerry::xla {

using namespace tf;
using namespace tf_device;

namespace {

/// The `TPUPartitionedOutputV2` that is the only user of `value`, directly or through copies.
Operation *findPartitioner(Value value) {
  while (value.hasOneUse() && isa<IdentityOp>(*value.user_begin()))
    value = value.user_begin()->getResult(0);
  return value.hasOneUse() && isa<TPUPartitionedOutputV2Op>(*value.user_begin())
             ? *value.user_begin()
             : nullptr;
}

/// Erases `op`, and the copies that only lead to it.
void eraseWithCopies(Operation *op) {
  while (op) {
    auto copy = op->getOperand(0).getDefiningOp<IdentityOp>();
    op->erase();
    op = copy;
  }
}

/// A marker's result may say less about its shape, and the return of a function insists on its
/// type.
void replaceMarked(Value marked, Value value) {
  for (OpOperand &use : llvm::make_early_inc_range(marked.getUses())) {
    OpBuilder builder(use.getOwner());
    use.set(
        value.getType() == marked.getType() || isTfOp(use.getOwner())
            ? value
            : create<IdentityOp>(builder, marked.getLoc(), marked.getType(), value).getResult());
  }
}

class Replicator {
public:
  Replicator(ClusterOp cluster, int64_t replicas, int64_t cores)
      : cluster(cluster), replicas(replicas), cores(cores) {}

  LogicalResult findInputMarkers() {
    for (Value input : findInputs(cluster.getOperation())) {
      auto parts = input.getDefiningOp<TPUPartitionedInputV2Op>();
      bool hasReplicatedParts = parts && llvm::any_of(parts->getOperands(), [](Value part) {
                                  return part.getDefiningOp<TPUReplicatedInputOp>();
                                });
      if (hasReplicatedParts) {
        if (failed(checkCount(parts, parts->getNumOperands(), parts.getIsPacked() ? 1 : cores,
                              "operand")))
          return failure();
        partitionedInputs.push_back(parts);
      }
      for (Value source : hasReplicatedParts ? ValueRange(parts->getOperands()) : ValueRange(input))
        if (auto marker = source.getDefiningOp<TPUReplicatedInputOp>()) {
          if (failed(checkCount(marker, marker->getNumOperands(),
                                marker.getIsPacked() ? 1 : replicas, "operand")))
            return failure();
          (marker.getIsPacked() ? packed : replicated).insert(marker);
        }
    }
    return success();
  }

  LogicalResult findOutputMarkers() {
    for (Value result : cluster->getResults()) {
      SmallVector<Operation *> &found = partitioners.emplace_back();
      for (Operation *marker :
           llvm::make_filter_range(result.getUsers(), llvm::IsaPred<TPUReplicatedOutputOp>)) {
        if (failed(checkCount(marker, marker->getNumResults(), replicas, "result")))
          return failure();
        for (Value output : marker->getResults())
          if (Operation *partitioner = findPartitioner(output))
            found.push_back(partitioner);
      }
      if (!found.empty() &&
          failed(checkCount(found.front(), found.front()->getNumResults(), cores, "result")))
        return failure();
      auto isLikeFirst = [&](Operation *op) {
        return op->getResultTypes() == found.front()->getResultTypes();
      };
      if (!found.empty() && (std::ssize(found) != replicas || !result.hasOneUse() ||
                             !llvm::all_of(found, isLikeFirst)))
        return found.front()->emitOpError(
            "partitions a result that is also used in another way\n"
            "Partition it alike in all replicas, and use only the parts.");
    }
    return success();
  }

  void replicate() {
    OpBuilder builder(cluster);
    SmallVector<ReplicatedInput> inputs;
    for (Operation *marker : replicated)
      inputs.push_back({marker->getOperands(), llvm::all_equal(marker->getOperandTypes())
                                                   ? marker->getOperand(0).getType()
                                                   : marker->getResult(0).getType()});
    SmallVector<Type> types;
    for (auto [result, found] : llvm::zip(cluster->getResults(), partitioners))
      llvm::append_range(types, found.empty() ? TypeRange(ValueRange(result))
                                              : TypeRange(found.front()->getResults()));
    auto packedInputs =
        llvm::map_to_vector(packed, [](Operation *marker) { return marker->getOperand(0); });
    ReplicateOp replicate =
        createReplicate(builder, cluster.getLoc(), replicas, inputs, packedInputs, types);
    replaceOutputs(replicate->getResults());

    Block &block = blockOf(replicate);
    builder.setInsertionPointToEnd(&block);
    replaceInputs(builder, replicate);
    cluster->moveBefore(&block, block.end());
    SmallVector<Value> returned;
    for (auto [result, found] : llvm::zip(cluster->getResults(), partitioners)) {
      if (found.empty()) {
        returned.push_back(result);
        continue;
      }
      Operation *partitioner = builder.clone(*found.front());
      partitioner->setOperand(0, result);
      llvm::append_range(returned, partitioner->getResults());
      llvm::for_each(found, eraseWithCopies);
    }
    tf_device::ReturnOp::create(builder, cluster.getLoc(), returned);
    for (Operation *user : llvm::to_vector(cluster->getUsers()))
      if (isa<TPUReplicatedOutputOp>(user))
        user->erase();
  }

  /// With one replica, the markers only have to leave the way to the partitioners.
  void attachPartitioners() {
    for (auto [result, found] : llvm::zip(cluster->getResults(), partitioners))
      if (!found.empty()) {
        Operation *before = found.front()->getOperand(0).getDefiningOp();
        found.front()->setOperand(0, result);
        if (isa<IdentityOp>(before))
          eraseWithCopies(before);
      }
  }

private:
  static LogicalResult checkCount(Operation *op, int64_t count, int64_t wanted, StringRef noun) {
    if (count == wanted)
      return success();
    return op->emitOpError(
        formatted("has {0}, where its cluster's TPUReplicateMetadata calls for {1}\n"
                  "Make the two agree.",
                  countOf(count, noun), wanted));
  }

  void replaceInputs(OpBuilder &builder, ReplicateOp replicate) {
    IRMapping inside;
    Ints mirrored;
    auto argument = blockOf(replicate).args_begin();
    for (Operation *marker : llvm::concat<Operation *const>(replicated, packed)) {
      if (cast<TPUReplicatedInputOp>(marker).getIsMirroredVariable())
        mirrored.push_back(argument->getArgNumber());
      inside.map(marker->getResult(0), *argument++);
    }
    if (!mirrored.empty())
      replicate->setAttr(kMirroredVariables, builder.getI64ArrayAttr(mirrored));
    for (Operation *parts : partitionedInputs)
      builder.clone(*parts, inside);
    cluster.walk([&](Operation *op) {
      for (OpOperand &operand : op->getOpOperands())
        operand.set(inside.lookupOrDefault(operand.get()));
    });
    for (Operation *parts : partitionedInputs)
      if (parts->use_empty())
        parts->erase();
  }

  /// `outputs` has the replicas of each value side by side.
  void replaceOutputs(ValueRange outputs) {
    for (auto [result, found] : llvm::zip(cluster->getResults(), partitioners)) {
      for (auto [replica, partitioner] : llvm::enumerate(found))
        for (auto [core, part] : llvm::enumerate(partitioner->getResults()))
          part.replaceAllUsesWith(outputs[core * replicas + replica]);
      if (found.empty())
        for (OpOperand &use : llvm::make_early_inc_range(result.getUses())) {
          if (isa<TPUReplicatedOutputOp>(use.getOwner()))
            for (auto [marked, output] : llvm::zip(use.getOwner()->getResults(), outputs))
              replaceMarked(marked, output);
          else
            use.set(outputs.front());
        }
      outputs = outputs.drop_front(replicas * (found.empty() ? 1 : found.front()->getNumResults()));
    }
  }

  ClusterOp cluster;
  int64_t replicas, cores;
  llvm::SetVector<Operation *> replicated, packed;
  SmallVector<Operation *> partitionedInputs;
  SmallVector<SmallVector<Operation *>>
      partitioners; // of each result: none, or one for each replica
};

} // namespace

LogicalResult replicateCluster(ClusterOp cluster, int64_t replicas, int64_t cores) {
  Replicator replicator(cluster, replicas, cores);
  if (failed(replicator.findInputMarkers()) || failed(replicator.findOutputMarkers()))
    return failure();
  if (replicas == 1)
    replicator.attachPartitioners();
  else
    replicator.replicate();
  return success();
}

void removeReplicationMarkers(FuncOp function) {
  function.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (!isa<TPUReplicatedInputOp, TPUReplicatedOutputOp>(op))
      return;
    if (op->getNumOperands() == 1 && op->getNumResults() == 1)
      replaceMarked(op->getResult(0), op->getOperand(0));
    if (op->use_empty())
      op->erase();
  });
}

} // namespace skerry::xla
