#include "analysis/handle_flow.h"

#include "dialects/tf/control_flow.h"
#include "dialects/tf_device/ops.h"
#include "dialects/tf_executor/ops.h"

#include "mlir/Interfaces/ControlFlowInterfaces.h"

namespace skerry {

using namespace tf;

bool isHandle(Value value) {
  auto named = dyn_cast<tf_type::NamedType>(getElementTypeOrSelf(value));
  return named && (named.getDtype() == DType::Resource || named.getDtype() == DType::Variant);
}

bool copiesHandles(Operation *op) {
  return isa<IdentityOp, IdentityNOp, CastOp, SnapshotOp, StopGradientOp>(op) &&
         op->getNumOperands() == op->getNumResults();
}

HandleFlow::HandleFlow(ModuleOp module) : callers(module) {
  SymbolTableCollection symbols;
  module.walk([&](Operation *op) {
    for (OpOperand &use : op->getOpOperands())
      if (isHandle(use.get()))
        connectUse(use, symbols);
  });
}

void HandleFlow::connect(OpOperand &use, Value target) {
  targets[&use].push_back(target);
  sources[target].push_back(&use);
}

void HandleFlow::connectToLoop(OpOperand &use, Operation *loop, unsigned position,
                               SymbolTableCollection &symbols) {
  for (Region &region : loop->getRegions())
    connect(use, region.getArgument(position));
  for (CallSite site : findCallSites(loop, symbols))
    connect(use, site.function.getArgument(position));
  connect(use, loop->getResult(position));
}

void HandleFlow::connectUse(OpOperand &use, SymbolTableCollection &symbols) {
  Operation *op = use.getOwner(), *parent = op->getParentOp();
  unsigned position = use.getOperandNumber();
  if (copiesHandles(op)) {
    connect(use, op->getResult(position));
  } else if (isLoop(op) || (isa<WhileOp>(op) && !findCallSites(op, symbols).empty())) {
    connectToLoop(use, op, position, symbols);
  } else if (auto branch = dyn_cast<BranchOpInterface>(op)) {
    if (std::optional<BlockArgument> argument = branch.getSuccessorBlockArgument(position))
      connect(use, *argument);
  } else if (!op->hasTrait<OpTrait::IsTerminator>()) {
    for (CallSite site : findCallSites(op, symbols))
      if (position - site.firstArgument < site.function.getNumArguments())
        connect(use, site.function.getArgument(position - site.firstArgument));
  } else if (auto function = dyn_cast<FuncOp>(parent)) {
    for (const CallSite &site : callers.of(function)) {
      if (site.givesResults && isa<WhileOp>(site.op))
        connectToLoop(use, site.op, position, symbols);
      else if (site.givesResults)
        connect(use, site.op->getResult(position));
    }
  } else if (isLoop(parent)) {
    // A condition may yield the carried values after its verdict.
    connectToLoop(use, parent, position - (op->getParentRegion() == &conditionOf(parent)), symbols);
  } else if (isa<IfRegionOp, CaseRegionOp, tf_executor::GraphOp, tf_executor::IslandOp,
                 tf_device::LaunchOp, tf_device::ClusterOp>(parent) &&
             position < parent->getNumResults()) {
    connect(use, parent->getResult(position));
  }
}

ArrayRef<Value> HandleFlow::targetsOf(OpOperand &use) const {
  auto found = targets.find(&use);
  return found == targets.end() ? ArrayRef<Value>() : found->second;
}

ArrayRef<OpOperand *> HandleFlow::sourcesOf(Value value) const {
  auto found = sources.find(value);
  return found == sources.end() ? ArrayRef<OpOperand *>() : found->second;
}

llvm::SetVector<Value> HandleFlow::reach(ArrayRef<Value> handles) const {
  llvm::SetVector<Value> reached(handles.begin(), handles.end());
  for (size_t next = 0; next < reached.size(); ++next)
    for (OpOperand &use : reached[next].getUses())
      reached.insert_range(targetsOf(use));
  return reached;
}

bool HandleFlow::isOpenArgument(Value value) const {
  auto function = dyn_cast<FuncOp>(value.getParentBlock()->getParentOp());
  return function && isa<BlockArgument>(value) && value.getParentBlock()->isEntryBlock() &&
         isOpen(function);
}

/// A value's entry goes from absent to an origin to null, so each is visited at most twice.
void HandleFlow::findOrigins() {
  SmallVector<Value> pending;
  for (OpOperand *use : targets.keys())
    if (Value value = use->get(); !sources.contains(value) || isOpenArgument(value))
      if (origins.try_emplace(value, value).second)
        pending.push_back(value);

  while (!pending.empty()) {
    Value value = pending.pop_back_val(), origin = origins[value];
    for (OpOperand &use : value.getUses()) {
      for (Value target : targetsOf(use)) {
        auto [entry, isNew] =
            origins.try_emplace(target, isOpenArgument(target) ? Value() : origin);
        if (isNew || (entry->second != origin && std::exchange(entry->second, nullptr)))
          pending.push_back(target);
      }
    }
  }
}

Value HandleFlow::findOrigin(Value handle) {
  if (!sources.contains(handle))
    return handle;
  if (origins.empty())
    findOrigins();
  return origins.lookup(handle);
}

} // namespace skerry
