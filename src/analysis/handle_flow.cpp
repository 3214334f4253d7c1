#include "analysis/handle_flow.h"

#include "dialects/tf/control_flow.h"
#include "dialects/tf_device/ops.h"
#include "dialects/tf_executor/ops.h"

#include "mlir/Interfaces/ControlFlowInterfaces.h"

namespace skerry {

using namespace tf;

bool isResource(Value value) { return toDType(value.getType()) == DType::Resource; }

bool isHandle(Value value) {
  auto named = dyn_cast<tf_type::NamedType>(getElementTypeOrSelf(value));
  return named && (named.getDtype() == DType::Resource || named.getDtype() == DType::Variant);
}

bool copiesHandles(Operation *op) {
  return isa<IdentityOp, IdentityNOp, CastOp, SnapshotOp, StopGradientOp>(op) &&
         op->getNumOperands() == op->getNumResults();
}

SmallVector<Value, 3> findLocalTargets(OpOperand &use) {
  Operation *op = use.getOwner();
  unsigned position = use.getOperandNumber();
  auto carriedBy = [](Operation *loop, unsigned position) -> SmallVector<Value, 3> {
    return {conditionOf(loop).getArgument(position), bodyOf(loop).getArgument(position),
            loop->getResult(position)};
  };
  if (copiesHandles(op))
    return {op->getResult(position)};
  if (isLoop(op))
    return carriedBy(op, position);
  if (auto jump = dyn_cast<BranchOpInterface>(op))
    if (std::optional<BlockArgument> argument = jump.getSuccessorBlockArgument(position))
      return {*argument};
  if (!op->hasTrait<OpTrait::IsTerminator>())
    return {};

  Operation *parent = op->getParentOp();
  if (isLoop(parent) && op->getParentRegion() == &bodyOf(parent))
    return carriedBy(parent, position);
  // A condition may yield the carried values after its predicate.
  if (isLoop(parent) && position > 0)
    return carriedBy(parent, position - 1);
  if (isa<IfRegionOp, CaseRegionOp, tf_executor::GraphOp, tf_executor::IslandOp,
          tf_device::LaunchOp, tf_device::ClusterOp>(parent) &&
      position < parent->getNumResults())
    return {parent->getResult(position)};
  return {};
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

void HandleFlow::connectToLoop(OpOperand &use, Operation *loop, SymbolTableCollection &symbols) {
  for (CallSite site : findCallSites(loop, symbols))
    connect(use, site.function.getArgument(use.getOperandNumber()));
  connect(use, loop->getResult(use.getOperandNumber()));
}

void HandleFlow::connectUse(OpOperand &use, SymbolTableCollection &symbols) {
  for (Value target : findLocalTargets(use))
    connect(use, target);

  Operation *op = use.getOwner();
  unsigned position = use.getOperandNumber();
  if (isa<func::ReturnOp>(op)) {
    for (const CallSite &site : callers.of(cast<FuncOp>(op->getParentOp()))) {
      if (site.givesResults && isa<WhileOp>(site.op))
        connectToLoop(use, site.op, symbols);
      else if (site.givesResults)
        connect(use, site.op->getResult(position));
    }
  } else if (isa<WhileOp>(op) && !findCallSites(op, symbols).empty()) {
    connectToLoop(use, op, symbols);
  } else {
    for (CallSite site : findCallSites(op, symbols))
      if (position - site.firstArgument < site.function.getNumArguments())
        connect(use, site.function.getArgument(position - site.firstArgument));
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

bool HandleFlow::isGivenByUnknownCaller(Value value) const {
  auto function = dyn_cast<FuncOp>(value.getParentBlock()->getParentOp());
  return function && isa<BlockArgument>(value) && value.getParentBlock()->isEntryBlock() &&
         hasUnknownCallers(function);
}

/// A value's entry goes from absent to an origin to null, so each is visited at most twice.
void HandleFlow::findOrigins() {
  SmallVector<Value> pending;
  for (OpOperand *use : targets.keys())
    if (Value value = use->get(); !sources.contains(value) || isGivenByUnknownCaller(value))
      if (origins.try_emplace(value, value).second)
        pending.push_back(value);

  while (!pending.empty()) {
    Value value = pending.pop_back_val(), origin = origins[value];
    for (OpOperand &use : value.getUses()) {
      for (Value target : targetsOf(use)) {
        auto [entry, isNew] =
            origins.try_emplace(target, isGivenByUnknownCaller(target) ? Value() : origin);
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
