// Passes that move the reads and writes around a compiled program to where they are cheapest.
#include "analysis/call_sites.h"
#include "analysis/handle_flow.h"
#include "analysis/op_effects.h"
#include "analysis/resource_aliases.h"
#include "backends/xla/passes.h"
#include "backends/xla/resources/accesses.h"
#include "dialects/tf/control_flow.h"
#include "dialects/tf_device/device_name.h"
#include "dialects/tf_device/regions.h"
#include "prepare/variables/signatures.h"

namespace skerry::xla {

#define GEN_PASS_DEF_COLOCATECOMPOSITERESOURCEOPS
#define GEN_PASS_DEF_HOISTREPLICATEINVARIANTWRITES
#define GEN_PASS_DEF_SINKRESOURCEWRITES
#define GEN_PASS_DEF_RESOURCEREADFORWRITE
#include "backends/xla/passes.h.inc"

namespace {

using namespace tf_device;

bool isOnTpu(LaunchOp launch, ReplicateOp replicate) {
  ArrayAttr devices = findAliasedDevices(replicate, launch.getDevice());
  return devices && llvm::all_of(devices, [](Attribute device) {
           return isa<StringAttr>(device) && deviceTypeOf(cast<StringAttr>(device)) == "TPU";
         });
}

/// Places the unplaced reads and writes of `handle`, and of its copies, on `device`.
void colocate(Value handle, StringRef device) {
  SmallVector<Operation *> accesses;
  for (SmallVector<Value> pending = {handle}; !pending.empty();) {
    for (OpOperand &use : pending.pop_back_val().getUses()) {
      Operation *user = use.getOwner();
      if (copiesHandles(user))
        pending.push_back(user->getResult(use.getOperandNumber()));
      else if (isa<tf::ReadVariableOp, tf::AssignVariableOp>(user) &&
               !user->getParentOfType<LaunchOp>())
        accesses.push_back(user);
    }
  }
  for (Operation *access : accesses)
    wrapInLaunch(access, device);
}

struct ColocateCompositeResourceOps
    : impl::ColocateCompositeResourceOpsBase<ColocateCompositeResourceOps> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<std::pair<Value, StringRef>> placements;
    getOperation().walk([&](tf::TPUExecuteAndUpdateVariablesOp execute) {
      auto launch = dyn_cast<LaunchOp>(execute->getParentOp());
      for (Value operand : execute->getOperands())
        if (ReplicateOp replicate = findReplicateOf(operand);
            launch && replicate && isResource(operand) &&
            replicate.isPacked(cast<BlockArgument>(operand)) && isOnTpu(launch, replicate))
          placements.emplace_back(operand, launch.getDevice());
    });
    for (auto [handle, device] : placements)
      colocate(handle, device);
  }
};

/// The writes in `replicate` of variables from outside it, after which nothing may touch them.
SmallVector<tf::AssignVariableOp> findLastWrites(ReplicateOp replicate, ResourceAliases &aliases) {
  SmallVector<tf::AssignVariableOp> writes;
  DenseSet<ResourceId> touched;
  for (Operation &op : llvm::reverse(blockOf(replicate).without_terminator())) {
    if (isMemoryEffectFree(&op))
      continue;
    if (!isa<tf::ReadVariableOp, tf::AssignVariableOp>(op) || aliases.isUnknown(op.getOperand(0)))
      break;
    Value handle = op.getOperand(0);
    bool isLast = true;
    for (ResourceId resource : aliases.idsOf(handle))
      isLast &= touched.insert(resource).second;
    if (isLast && isa<tf::AssignVariableOp>(op) && handle.getParentBlock() != op.getBlock())
      writes.push_back(cast<tf::AssignVariableOp>(op));
  }
  std::ranges::reverse(writes);
  return writes;
}

/// All replicas race to write such a variable, so the first may as well win.
struct HoistReplicateInvariantWrites
    : impl::HoistReplicateInvariantWritesBase<HoistReplicateInvariantWrites> {
  using Base::Base;

  void runOnOperation() override {
    ResourceAliases aliases;
    getOperation().walk([&](ReplicateOp replicate) {
      SmallVector<tf::AssignVariableOp> writes = findLastWrites(replicate, aliases);
      if (writes.empty())
        return;
      unsigned replicas = replicate.getN(), position = replicate.getNumResults();
      Operation *exit = blockOf(replicate).getTerminator(), *next = replicate->getNextNode();
      SmallVector<Type> types;
      for (tf::AssignVariableOp write : writes) {
        exit->insertOperands(exit->getNumOperands(), write.getValue());
        types.append(replicas, write.getValue().getType());
      }
      Operation *wider = tf::appendResults(replicate, types);
      for (tf::AssignVariableOp write : writes) {
        write->moveBefore(next);
        write->setOperand(1, wider->getResult(position));
        position += replicas;
      }
    });
  }
};

/// The write that is the only use of `result`, or null.
tf::AssignVariableOp findSoleWrite(OpResult result) {
  auto write = result.hasOneUse() ? dyn_cast<tf::AssignVariableOp>(*result.user_begin())
                                  : tf::AssignVariableOp();
  return write && write.getValue() == result ? write : tf::AssignVariableOp();
}

/// Whether `write` can run as part of `op`: its variable is known by then, and is not used between.
bool canMoveInto(tf::AssignVariableOp write, Operation *op, ResourceAliases &aliases) {
  if (write->getBlock() != op->getBlock())
    return false;
  Value handle = write.getResource();
  auto mayBeHandle = [&](Value value) {
    return isResource(value) && (value == handle || aliases.mayAlias(value, handle));
  };
  auto stopAtUse = [&](Operation *other) {
    return WalkResult(failure(other == handle.getDefiningOp() || onlyRunsFunctions(other) ||
                              llvm::any_of(other->getOperands(), mayBeHandle)));
  };
  return llvm::none_of(llvm::make_range(op->getIterator(), write->getIterator()),
                       [&](Operation &other) { return other.walk(stopAtUse).wasInterrupted(); });
}

struct SinkResourceWrites : impl::SinkResourceWritesBase<SinkResourceWrites> {
  using Base::Base;

  void runOnOperation() override {
    ResourceAliases aliases;
    SmallVector<ParallelExecuteOp> ops;
    getOperation().walk([&](ParallelExecuteOp op) { ops.push_back(op); });
    for (ParallelExecuteOp op : ops) {
      llvm::BitVector sunk(op.getNumResults());
      for (OpResult result : op.getResults()) {
        tf::AssignVariableOp write = findSoleWrite(result);
        if (!write || !canMoveInto(write, op, aliases))
          continue;
        OpOperand &returned = returnedAs(result);
        write->moveBefore(returned.getOwner());
        write->setOperand(1, returned.get());
        sunk.set(result.getResultNumber());
      }
      if (sunk.any())
        tf_device::eraseResults(op, sunk);
    }
  }
};

/// Whether the value that `read` gives becomes an operand of `cluster`.
bool feeds(Operation *read, Operation *cluster) {
  llvm::SetVector<Value> reached;
  reached.insert(read->getResult(0));
  for (size_t next = 0; next < reached.size(); ++next) {
    for (OpOperand &use : reached[next].getUses()) {
      Operation *user = use.getOwner();
      if (user == cluster)
        return true;
      if (isa<tf::IdentityOp>(user))
        reached.insert(user->getResult(0));
      else if (isa<ReturnOp>(user) && isa<LaunchOp, ParallelExecuteOp>(user->getParentOp()))
        reached.insert(resultOf(use));
      else if (auto replicate = dyn_cast<ReplicateOp>(user))
        for (BlockArgument argument : blockOf(replicate).getArguments())
          if (llvm::any_of(replicate.getOperandsFor(argument),
                           [&](OpOperand &operand) { return &operand == &use; }))
            reached.insert(argument);
    }
  }
  return false;
}

/// Whether `cluster` writes the variable of `write` once, and does not read it.
bool isOnlyWritten(tf::AssignVariableOp write, Operation *cluster) {
  if (Operation *source = write.getResource().getDefiningOp();
      source && source->getBlock() == cluster->getBlock() && !source->isBeforeInBlock(cluster))
    return false;
  return llvm::none_of(write.getResource().getUsers(), [&](Operation *user) {
    if (isa<tf::ReadVariableOp>(user))
      return feeds(user, cluster);
    return user != write && isa<tf::AssignVariableOp>(user) &&
           user->getOperand(1).getDefiningOp() == cluster;
  });
}

/// The runtime can update a variable in place only if the program takes it too.
struct ResourceReadForWrite : impl::ResourceReadForWriteBase<ResourceReadForWrite> {
  using Base::Base;

  void runOnOperation() override {
    Callers callers(getOperation());
    for (auto function : getOperation().getOps<FuncOp>()) {
      ArrayRef<CallSite> sites = callers.of(function);
      if (sites.size() != 1 || !isa<ClusterFuncOp>(sites.front().op))
        continue;
      Operation *cluster = sites.front().op;
      OpBuilder builder(cluster);
      for (OpResult result : cluster->getResults()) {
        tf::AssignVariableOp write = findSoleWrite(result);
        if (!write || write->getBlock() != cluster->getBlock() || !isOnlyWritten(write, cluster))
          continue;
        cluster->insertOperands(
            cluster->getNumOperands(),
            createRead(builder, write.getLoc(), write.getResource(), result.getType()));
        function.front().addArgument(result.getType(), write.getLoc());
      }
      prepare::updateSignature(function);
    }
  }
};

} // namespace

} // namespace skerry::xla
