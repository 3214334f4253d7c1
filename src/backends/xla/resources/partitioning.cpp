// Passes on values and variables that are spread over the cores of a replica.
#include "analysis/handle_flow.h"
#include "backends/xla/passes.h"
#include "backends/xla/resources/accesses.h"
#include "dialects/tf/ops.h"
#include "dialects/tf_device/attributes.h"
#include "dialects/tf_device/device_name.h"
#include "dialects/tf_device/regions.h"

namespace skerry::xla {

#define GEN_PASS_DEF_PARTITIONEDOPCONVERSION
#define GEN_PASS_DEF_REORDERREPLICATEDINPUTS
#define GEN_PASS_DEF_RESOURCEPARTITIONING
#include "backends/xla/passes.h.inc"

namespace {

using namespace tf;
using tf_device::kCoresPerReplica;
using tf_device::kXlaSharding;

void eraseIfUnused(Operation *op) {
  if (op->use_empty())
    op->erase();
}

template <typename Op>
LogicalResult forEach(FuncOp function, function_ref<LogicalResult(Op)> action) {
  SmallVector<Op> ops;
  function.walk([&](Op op) { ops.push_back(op); });
  return success(llvm::all_of(ops, [&](Op op) { return succeeded(action(op)); }));
}

template <typename Op, typename Newer>
LogicalResult convertToV2(Op op) {
  Value part = op.getOperand(0);
  Ints parts;
  if (int64_t axis = op.getPartitionDim(); axis != -1) {
    auto type = dyn_cast_if_present<RankedTensorType>(isResource(part) ? getContentsType(part)
                                                                       : part.getType());
    if (!type || axis < 0 || axis >= type.getRank())
      return op.emitError(formatted("the tensor is not known to have an axis {0}", axis));
    parts.assign(type.getRank(), 1);
    parts[axis] = std::max(op->getNumOperands(), op->getNumResults());
  }
  OpBuilder builder(op);
  Operation *newer = create<Newer>(builder, op.getLoc(), op->getResultTypes(), op->getOperands(),
                                   op->getAttrDictionary().getValue());
  newer->removeAttr("partition_dim");
  newer->setAttr("partition_dims", builder.getI64ArrayAttr(parts));
  op->replaceAllUsesWith(newer);
  op.erase();
  return success();
}

struct PartitionedOpConversion : impl::PartitionedOpConversionBase<PartitionedOpConversion> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(forEach<TPUPartitionedInputOp>(
            getOperation(), convertToV2<TPUPartitionedInputOp, TPUPartitionedInputV2Op>)) ||
        failed(forEach<TPUPartitionedOutputOp>(
            getOperation(), convertToV2<TPUPartitionedOutputOp, TPUPartitionedOutputV2Op>)))
      signalPassFailure();
  }
};

/// The operand of `op` for each core. A packed one stands for all `cores`.
FailureOr<SmallVector<Value>> findParts(TPUPartitionedInputV2Op op, std::optional<int64_t> cores) {
  constexpr int64_t kMostCores = 1 << 16;
  if (op.getIsPacked() && (!cores || *cores < 1 || *cores > kMostCores))
    return op.emitError("the input is packed, but the number of cores is unknown\nSet ")
           << kCoresPerReplica << ".";
  if (op.getIsPacked())
    return SmallVector<Value>(*cores, op.getOperand(0));
  if (cores && *cores != op->getNumOperands())
    return op.emitError(
        formatted("the input has {0} parts for {1} cores", op->getNumOperands(), *cores));
  return SmallVector<Value>(op->getOperands());
}

/// The parts of each replica's input, if they are all partitioned alike.
FailureOr<SmallVector<SmallVector<Value>>> findAllParts(TPUReplicatedInputOp op,
                                                        std::optional<int64_t> cores) {
  auto first = op.getOperand(0).getDefiningOp<TPUPartitionedInputV2Op>();
  SmallVector<SmallVector<Value>> replicas;
  for (Value operand : op->getOperands()) {
    auto input = operand.getDefiningOp<TPUPartitionedInputV2Op>();
    if (!input || input->getAttr(kXlaSharding) != first->getAttr(kXlaSharding))
      return op.emitError("the inputs of all replicas must be partitioned, with one sharding");
    if (input.getIsPacked() != first.getIsPacked() ||
        input.getPartitionDims() != first.getPartitionDims())
      return input.emitError("the input is packed or partitioned unlike that of the first replica");
    FailureOr<SmallVector<Value>> parts =
        findParts(input, first.getIsPacked() ? cores : first->getNumOperands());
    if (failed(parts))
      return failure();
    replicas.push_back(*parts);
  }
  return replicas;
}

LogicalResult reorder(TPUReplicatedInputOp op, std::optional<int64_t> cores) {
  llvm::SetVector<Operation *> inputs;
  for (Value operand : op->getOperands())
    inputs.insert(operand.getDefiningOp());
  if (llvm::none_of(inputs, llvm::IsaAndPresentPred<TPUPartitionedInputV2Op>))
    return success();
  FailureOr<SmallVector<SmallVector<Value>>> replicas = findAllParts(op, cores);
  if (failed(replicas))
    return failure();

  OpBuilder builder(op);
  auto first = cast<TPUPartitionedInputV2Op>(inputs.front());
  SmallVector<Value> perCore;
  for (size_t core : llvm::seq(replicas->front().size())) {
    auto parts =
        llvm::map_to_vector(*replicas, [&](ArrayRef<Value> replica) { return replica[core]; });
    bool isPacked = op.getIsPacked() || (first.getIsPacked() && llvm::all_equal(parts));
    auto replicated =
        create<TPUReplicatedInputOp>(builder, op.getLoc(), parts.front().getType(),
                                     ArrayRef(parts).take_front(isPacked ? 1 : parts.size()),
                                     op->getAttrDictionary().getValue());
    replicated->setAttr("is_packed", builder.getBoolAttr(isPacked));
    perCore.push_back(replicated.getResult());
  }
  auto partitioned = create<TPUPartitionedInputV2Op>(
      builder, op.getLoc(), op->getResultTypes(), perCore, first->getAttrDictionary().getValue());
  partitioned->setAttr("is_packed", builder.getBoolAttr(false));
  op->replaceAllUsesWith(partitioned.getOperation());
  op.erase();
  llvm::for_each(inputs, eraseIfUnused);
  return success();
}

struct ReorderReplicatedInputs : impl::ReorderReplicatedInputsBase<ReorderReplicatedInputs> {
  using Base::Base;

  void runOnOperation() override {
    std::optional<int64_t> cores;
    getOperation().walk(
        [&](TPUReplicateMetadataOp metadata) { cores = metadata.getNumCoresPerReplica(); });
    if (failed(forEach<TPUReplicatedInputOp>(
            getOperation(), [&](TPUReplicatedInputOp op) { return reorder(op, cores); })))
      signalPassFailure();
  }
};

/// The op that makes `handle` of parts whose types say what they hold, or null.
TPUPartitionedInputV2Op findPartitioned(Value handle) {
  auto op = handle.getDefiningOp<TPUPartitionedInputV2Op>();
  return op && llvm::all_of(op->getOperands(),
                            [](Value part) { return getContentsType(part) != nullptr; })
             ? op
             : TPUPartitionedInputV2Op();
}

/// Whether the first part of `variable` is all of it, and can be read on the host.
bool isWholeInFirstPart(TPUPartitionedInputV2Op variable) {
  // A serialized sharding starts with its kind, unless that is the default: replicated.
  StringRef sharding = tf_device::findString(variable, kXlaSharding);
  return variable.getPartitionDims().empty() &&
         (!sharding.starts_with('\x08') || sharding.substr(1).starts_with('\0')) &&
         !tf_device::deviceOf(variable.getOperand(0)).contains("COMPOSITE");
}

LogicalResult partitionRead(ReadVariableOp read, TPUPartitionedInputV2Op variable,
                            std::optional<int64_t> cores) {
  if (failed(findParts(variable, cores)))
    return failure();
  OpBuilder builder(read);
  SmallVector<Value> parts;
  for (Value part : variable->getOperands())
    parts.push_back(createRead(builder, read.getLoc(), part, getContentsType(part)));
  Value whole = create<TPUPartitionedInputV2Op>(builder, variable.getLoc(), read->getResultTypes(),
                                                parts, variable->getAttrDictionary().getValue())
                    .getResult();
  for (OpOperand &use : llvm::make_early_inc_range(read->getUses())) {
    bool isOnHost = !isa<tf_device::ClusterFuncOp>(use.getOwner());
    if (isOnHost && !isWholeInFirstPart(variable))
      return variable.emitError(
          "the host can only read a variable that each core holds whole, and that is not packed");
    use.set(isOnHost ? parts.front() : whole);
  }
  read.erase();
  eraseIfUnused(variable);
  return success();
}

LogicalResult partitionWrite(AssignVariableOp write, TPUPartitionedInputV2Op variable,
                             std::optional<int64_t> cores) {
  FailureOr<SmallVector<Value>> parts = findParts(variable, cores);
  if (failed(parts))
    return failure();
  OpBuilder builder(write);
  auto types =
      llvm::map_to_vector(*parts, [](Value part) -> Type { return getContentsType(part); });
  Operation *split =
      create<TPUPartitionedOutputV2Op>(builder, write.getLoc(), types, write.getValue(),
                                       {{"partition_dims", variable->getAttr("partition_dims")}});
  if (Attribute sharding = variable->getAttr(kXlaSharding))
    split->setAttr(kXlaSharding, sharding);
  for (auto [part, value] : llvm::zip(*parts, split->getResults()))
    createWrite(builder, write.getLoc(), part, value);
  write.erase();
  eraseIfUnused(variable);
  return success();
}

LogicalResult partitionAccesses(tf_device::ClusterFuncOp cluster) {
  if (!tf_device::isSet(cluster, tf_device::kUseSpmd))
    return success();
  std::optional<int64_t> cores;
  if (auto count = cluster->getAttrOfType<IntegerAttr>(kCoresPerReplica))
    cores = count.getValue().getSExtValue();

  for (Value result : cluster.getResults()) {
    if (result.hasOneUse() && isa<tf_device::ParallelExecuteOp>(cluster->getParentOp()) &&
        isa<tf_device::ReturnOp>(*result.user_begin()))
      result = tf_device::resultOf(*result.use_begin());
    if (auto write = result.hasOneUse() ? dyn_cast<AssignVariableOp>(*result.user_begin())
                                        : AssignVariableOp())
      if (auto variable = findPartitioned(write.getResource());
          variable && failed(partitionWrite(write, variable, cores)))
        return failure();
  }
  for (OpOperand &operand : cluster->getOpOperands())
    if (auto read = operand.get().getDefiningOp<ReadVariableOp>())
      if (auto variable = findPartitioned(read.getResource());
          variable && failed(partitionRead(read, variable, cores)))
        return failure();
  return success();
}

struct ResourcePartitioning : impl::ResourcePartitioningBase<ResourcePartitioning> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(forEach<tf_device::ClusterFuncOp>(getOperation(), partitionAccesses)))
      signalPassFailure();
  }
};

} // namespace

} // namespace skerry::xla
