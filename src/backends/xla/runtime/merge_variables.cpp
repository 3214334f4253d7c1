// Lets a TPU program read and update the variables on its device in place.
#include "backends/xla/clustering/op_group.h"
#include "backends/xla/passes.h"
#include "dialects/tf_device/device_name.h"
#include "dialects/tf_device/regions.h"

namespace skerry::xla {

#define GEN_PASS_DEF_TPUMERGEVARIABLESWITHEXECUTE
#include "backends/xla/passes.h.inc"

namespace {

using namespace tf;
using namespace tf_device;

/// A variable that an execute can read, and perhaps update, by itself.
struct Variable {
  unsigned operand;
  ReadVariableOp read;
  Operation *assign = nullptr;
  int64_t result = -1; // that `assign` stores
};

/// An execute in its launch, with the variables that it is to take over.
struct Plan {
  TPUExecuteOp execute;
  SmallVector<Variable> variables;
};

Value stripCopies(Value handle) {
  while (auto copy = handle.getDefiningOp<IdentityOp>())
    handle = copy.getInput();
  return handle;
}

bool holdsExecute(Operation *op) {
  return op->walk([](TPUExecuteOp) { return WalkResult::interrupt(); }).wasInterrupted();
}

class Planner {
public:
  Planner(LaunchOp launch, const SideEffects &effects)
      : launch(launch), execute(findWrappedOp(launch)), effects(effects),
        whole(isa<ParallelExecuteOp>(launch->getParentOp()) ? launch->getParentOp() : launch) {}

  Plan plan() {
    findReads();
    findAssigns();
    Plan plan{execute, {}};
    for (auto &[handle, variable] : variables)
      if (!refused.contains(handle))
        plan.variables.push_back(variable);
    llvm::sort(plan.variables, [](const Variable &left, const Variable &right) {
      return left.operand < right.operand;
    });
    return plan;
  }

private:
  bool isOnDevice(Value handle) {
    if (auto replicate = launch->getParentOfType<ReplicateOp>())
      return findReplicateOf(stripCopies(handle)) == replicate;
    return !launch.getDevice().empty() && deviceOf(handle) == launch.getDevice();
  }

  /// Those that nothing writes between the read and the execute.
  void findReads() {
    DenseMap<Operation *, unsigned> candidates;
    for (OpOperand &operand : execute->getOpOperands())
      if (auto read = operand.get().getDefiningOp<ReadVariableOp>();
          read && read->hasOneUse() && read->getBlock() == whole->getBlock() &&
          isOnDevice(read.getResource()))
        candidates[read] = operand.getOperandNumber();
    OpGroup between(effects);
    for (Operation *op = whole->getPrevNode(); !candidates.empty(); op = op->getPrevNode()) {
      if (auto candidate = candidates.find(op); candidate != candidates.end()) {
        auto read = cast<ReadVariableOp>(op);
        Value handle = stripCopies(read.getResource());
        // The runtime locks each variable once.
        if (!variables.insert({handle, {candidate->second, read}}).second ||
            between.conflictsWith(op))
          refused.insert(handle);
        candidates.erase(candidate);
      }
      between.insert(op);
    }
  }

  /// Those that nothing touches between the execute and the assignment.
  void findAssigns() {
    DenseMap<Operation *, unsigned> candidates;
    DenseSet<Value> assigned;
    for (OpResult result : execute->getResults())
      if (auto assign = dyn_cast_if_present<AssignVariableOp>(findOnlyUser(result))) {
        Value handle = stripCopies(assign.getResource());
        if (!assigned.insert(handle).second)
          refused.insert(handle);
        candidates[assign] = result.getResultNumber();
      }
    variables.remove_if([&](auto &entry) { return refused.contains(entry.first); });

    // Another execute may take over a read that is ahead of this one.
    OpGroup between(effects);
    for (Operation *op = whole->getNextNode(); op && !candidates.empty() && !holdsExecute(op);
         op = op->getNextNode()) {
      auto candidate = candidates.find(op);
      auto *entry = candidate == candidates.end() ? variables.end()
                                                  : variables.find(stripCopies(op->getOperand(0)));
      if (entry != variables.end() && !between.conflictsWith(op)) {
        entry->second.assign = op;
        entry->second.result = candidate->second;
      } else {
        between.insert(op);
      }
      candidates.erase(op);
    }
  }

  LaunchOp launch;
  TPUExecuteOp execute;
  const SideEffects &effects;
  Operation *whole; // the launch, or the parallel_execute that it is in
  llvm::MapVector<Value, Variable> variables;
  DenseSet<Value> refused;
};

/// Removes the `unused` results of `op` from the launch and the parallel_execute that return them.
void stopReturning(Operation *op, const llvm::BitVector &unused) {
  Operation *parent = op->getParentOp();
  if (unused.none() || !isa<LaunchOp, ParallelExecuteOp>(parent))
    return;
  llvm::BitVector outer(parent->getNumResults());
  for (unsigned index : unused.set_bits())
    for (OpOperand &use : op->getResult(index).getUses())
      outer.set(resultOf(use).getResultNumber());
  stopReturning(parent, outer);
  tf_device::eraseResults(parent, outer);
}

void apply(Plan plan) {
  Ints reads, updates;
  llvm::BitVector stored(plan.execute->getNumResults());
  for (Variable &variable : plan.variables) {
    reads.push_back(variable.operand);
    updates.push_back(variable.result);
    plan.execute->setOperand(variable.operand, variable.read.getResource());
    variable.read->erase();
    if (variable.assign) {
      stored.set(variable.result);
      variable.assign->erase();
    }
  }
  stopReturning(plan.execute, stored);
  IRRewriter rewriter(plan.execute);
  Operation *execute = rewriter.eraseOpResults(plan.execute, stored);
  rewriter.setInsertionPoint(execute);
  rewriter.replaceOp(
      execute, create<TPUExecuteAndUpdateVariablesOp>(
                   rewriter, execute->getLoc(), execute->getResultTypes(), execute->getOperands(),
                   {{"device_var_reads_indices", rewriter.getI64ArrayAttr(reads)},
                    {"device_var_updates_indices", rewriter.getI64ArrayAttr(updates)}}));
}

struct TpuMergeVariablesWithExecute
    : impl::TpuMergeVariablesWithExecuteBase<TpuMergeVariablesWithExecute> {
  using Base::Base;

  void runOnOperation() override {
    SideEffects effects(getOperation());
    SmallVector<Plan> plans;
    getOperation().walk([&](LaunchOp launch) {
      auto execute = dyn_cast_if_present<TPUExecuteOp>(findWrappedOp(launch));
      if (!execute)
        return;
      if (llvm::any_of(execute->getOperands(), isResource)) {
        execute->emitOpError("takes the handle of a variable, which the device cannot use\n"
                             "Run -tf-resource-op-lifting before the cluster is compiled.");
        return signalPassFailure();
      }
      if (Plan plan = Planner(launch, effects).plan(); !plan.variables.empty())
        plans.push_back(std::move(plan));
    });
    llvm::for_each(plans, apply);
  }
};

} // namespace

} // namespace skerry::xla
