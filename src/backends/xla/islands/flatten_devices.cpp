// Turns the regions of `tf_device` ops into nodes of a graph.
#include "analysis/access_order.h"
#include "backends/tensorflow/graph/split_island.h"
#include "backends/xla/passes.h"
#include "dialects/tf/runtime_ops.h"
#include "dialects/tf_device/attributes.h"
#include "dialects/tf_device/device_name.h"
#include "dialects/tf_device/regions.h"

namespace skerry::xla {

#define GEN_PASS_DEF_REPLICATETOISLANDS
#define GEN_PASS_DEF_PARALLELEXECUTETOISLANDS
#define GEN_PASS_DEF_LAUNCHTODEVICEATTRIBUTE
#include "backends/xla/passes.h.inc"

namespace {

using namespace tf_executor;
using namespace tf_device;

/// Replaces an island whose one op runs several things side by side, by an island for each.
class Fork {
public:
  /// With a `group`, the branches' ops are marked and get an island each, so that control edges can
  /// be derived later. Without, the fetch waits for branches that nothing else does.
  Fork(IslandOp island, std::string group) : island(island), group(std::move(group)) {}

  /// Takes the ops of `block`, which ends in a `tf_device.return`, and returns their results.
  ValueRange addBranch(Block &block) {
    Operation *end = block.getTerminator();
    OpBuilder builder(island);
    auto branch = IslandOp::create(builder, island.getLoc(), end->getOperandTypes(),
                                   builder.getType<ControlType>(), island.getControlInputs());
    Block *body = builder.createBlock(&branch.getBodyRegion());
    body->getOperations().splice(body->end(), block.getOperations(), block.begin(),
                                 end->getIterator());
    YieldOp::create(builder, end->getLoc(), end->getOperands());
    end->dropAllReferences();
    if (!group.empty()) {
      StringRef outer = findString(getWrappedOp(island), kParallelIds);
      StringAttr ids = builder.getStringAttr(
          formatted("{0}{1}{2}:{3}", outer, outer.empty() ? "" : ",", group, branches.size()));
      tensorflow::fillIfEmpty(branch);
      for (Operation &op : *body)
        op.setAttr(kParallelIds, ids);
    }
    branches.push_back(branch);
    return branch.getOutputs();
  }

  void finish(ValueRange results) {
    island.getOutputs().replaceAllUsesWith(results);
    if (!island.getControl().use_empty())
      island.getControl().replaceAllUsesWith(join());
    Operation *fetch = island->getBlock()->getTerminator();
    island.erase();
    for (IslandOp branch : branches) {
      if (!group.empty())
        tensorflow::splitIsland(branch);
      else if (branch->use_empty())
        addControlInputs(fetch, branch.getControl());
    }
  }

private:
  Value join() {
    OpBuilder builder(island);
    auto joined =
        IslandOp::create(builder, island.getLoc(), TypeRange(), builder.getType<ControlType>(),
                         llvm::map_to_vector(branches, getControl));
    builder.createBlock(&joined.getBodyRegion());
    YieldOp::create(builder, island.getBody()->back().getLoc());
    tensorflow::fillIfEmpty(joined);
    return joined.getControl();
  }

  IslandOp island;
  std::string group;
  SmallVector<IslandOp> branches;
};

/// The `Op`s that have an island to themselves.
template <typename Op>
SmallVector<Op> findWrapped(FuncOp function) {
  SmallVector<Op> ops;
  function.walk([&](Op op) {
    if (auto island = dyn_cast<IslandOp>(op->getParentOp()); island && getWrappedOp(island))
      ops.push_back(op);
  });
  return ops;
}

/// Makes `op`, a copy of one in `replicate`, that of one replica.
LogicalResult specialize(Operation *op, ReplicateOp replicate, unsigned replica) {
  OpBuilder builder(op);
  auto resolve = [&](StringRef alias) {
    ArrayAttr devices = findAliasedDevices(replicate, alias);
    return devices ? cast<StringAttr>(devices[replica]).getValue() : StringRef();
  };
  if (isa<tf::EnqueueTPUEmbeddingSparseTensorBatchOp, tf::EnqueueTPUEmbeddingRaggedTensorBatchOp,
          tf::EnqueueTPUEmbeddingArbitraryTensorBatchOp>(op)) {
    op->setAttr("_xla_replica_id", builder.getI64IntegerAttr(replica));
  } else if (auto launch = dyn_cast<LaunchOp>(op)) {
    if (StringRef device = resolve(launch.getDevice()); !device.empty())
      launch.setDevice(device);
  } else if (auto placeholder = dyn_cast<tf::_TPUDeviceOrdinalPlaceholderOp>(op)) {
    std::string alias = coreAlias(placeholder.getLogicalCore());
    std::optional<DeviceName> device = DeviceName::parse(resolve(alias));
    if (!device || !device->id)
      return op->emitError("the replicate names no numbered device for ")
             << alias << "\nAdd it to the attribute 'devices'.";
    auto ordinal =
        DenseElementsAttr::get(RankedTensorType::get({}, builder.getI64Type()), *device->id);
    op->getResult(0).replaceAllUsesWith(tf::createConstant(builder, op->getLoc(), ordinal));
    op->erase();
  }
  return success();
}

LogicalResult expand(ReplicateOp replicate, std::string group) {
  Fork fork(cast<IslandOp>(replicate->getParentOp()), std::move(group));
  SmallVector<Value> results(replicate.getNumResults());
  for (unsigned replica : llvm::seq(replicate.getN())) {
    IRMapping mapping;
    for (BlockArgument argument : replicate.getBody()->getArguments())
      mapping.map(argument, replicate.getReplicaOperand(argument, replica));
    Block copy;
    for (Operation &op : *replicate.getBody())
      copy.push_back(op.clone(mapping));
    if (copy.walk([&](Operation *op) -> WalkResult { return specialize(op, replicate, replica); })
            .wasInterrupted())
      return failure();
    for (auto [index, result] : llvm::enumerate(fork.addBranch(copy)))
      results[index * replicate.getN() + replica] = result;
  }
  fork.finish(results);
  return success();
}

struct ReplicateToIslands : impl::ReplicateToIslandsBase<ReplicateToIslands> {
  using Base::Base;

  void runOnOperation() override {
    for (auto [index, replicate] : llvm::enumerate(findWrapped<ReplicateOp>(getOperation())))
      if (failed(expand(replicate, keepsIslands ? "" : formatted("r{0}", index))))
        return signalPassFailure();
  }
};

struct ParallelExecuteToIslands : impl::ParallelExecuteToIslandsBase<ParallelExecuteToIslands> {
  using Base::Base;

  void runOnOperation() override {
    for (auto [index, parallel] : llvm::enumerate(findWrapped<ParallelExecuteOp>(getOperation()))) {
      Fork fork(cast<IslandOp>(parallel->getParentOp()),
                keepsIslands ? "" : formatted("p{0}", index));
      SmallVector<Value> results;
      for (Region &region : parallel->getRegions())
        llvm::append_range(results, fork.addBranch(region.front()));
      fork.finish(results);
    }
  }
};

LogicalResult placeOps(LaunchOp launch) {
  WalkResult result = launch.getBody()->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (Attribute ids = launch->getAttr(kParallelIds); ids && op->getParentOp() == launch)
      op->setAttr(kParallelIds, ids);
    if (isa<LaunchOp>(op))
      return WalkResult::skip();
    if (!tf::isTfOp(op) || op->hasTrait<OpTrait::IsTerminator>())
      return WalkResult::advance();
    Attribute own = op->getAttr("device");
    if (own && own != launch.getDeviceAttr() && own != StringAttr::get(op->getContext()))
      return WalkResult(launch.emitError("the launch is on ")
                        << launch.getDeviceAttr() << ", but its " << op->getName() << " asks for "
                        << own << "\nRemove the op's device.");
    setDevice(op, launch.getDevice());
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}

struct LaunchToDeviceAttribute : impl::LaunchToDeviceAttributeBase<LaunchToDeviceAttribute> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<LaunchOp> launches;
    getOperation().walk<WalkOrder::PreOrder>([&](LaunchOp launch) { launches.push_back(launch); });
    SetVector<IslandOp> islands;
    for (LaunchOp launch : launches) {
      if (failed(placeOps(launch)))
        return signalPassFailure();
      if (auto island = dyn_cast<IslandOp>(launch->getParentOp()); island && !keepsIslands)
        islands.insert(island);
      inlineBody(launch);
    }
    llvm::for_each(islands, tensorflow::splitIsland);
  }
};

} // namespace

} // namespace skerry::xla
