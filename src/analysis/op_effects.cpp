#include "analysis/op_effects.h"

#include "dialects/tf/control_flow.h"
#include "dialects/tf_device/ops.h"
#include "dialects/tf_executor/ops.h"

namespace skerry {

static llvm::StringMap<OpEffects> &getTable() {
  static llvm::StringMap<OpEffects> stated = [] {
    llvm::StringMap<OpEffects> table;
#include "analysis/op_effects.cpp.inc"
    return table;
  }();
  return stated;
}

const OpEffects *OpEffects::of(Operation *op) {
  auto found = getTable().find(op->getName().getStringRef());
  return found == getTable().end() ? nullptr : &found->second;
}

void OpEffects::declare(StringRef opName, const OpEffects &effects) {
  getTable()[opName] = effects;
}

bool isStateless(Operation *op) {
  if (auto stateless = op->getAttrOfType<BoolAttr>("is_stateless"))
    return stateless.getValue();
  if (op->hasTrait<OpTrait::IsTerminator>())
    return true;
  auto effects = dyn_cast<MemoryEffectOpInterface>(op);
  return effects && effects.hasNoEffect() && !onlyRunsFunctions(op);
}

bool mustExecute(Operation *op) {
  return op
      ->walk([](Operation *inner) {
        const OpEffects *facts = OpEffects::of(inner);
        return facts && facts->mustExecute ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

bool onlyRunsRegions(Operation *op) {
  return op->hasTrait<OpTrait::HasRecursiveMemoryEffects>() || tf::isControlFlow(op) ||
         isa<tf_executor::GraphOp, tf_executor::IslandOp>(op);
}

bool onlyRunsFunctions(Operation *op) {
  const OpEffects *facts = OpEffects::of(op);
  return facts ? facts->calls
               : isa<CallOpInterface, tf_device::ClusterFuncOp, tf_device::LaunchFuncOp>(op);
}

SmallVector<FuncOp> findCallees(Operation *op, SymbolTableCollection &symbols) {
  SmallVector<FuncOp> callees;
  auto add = [&](Attribute attr) {
    if (auto function = dyn_cast<tf_type::FuncAttr>(attr))
      attr = function.getName();
    if (auto name = dyn_cast<SymbolRefAttr>(attr))
      callees.push_back(symbols.lookupNearestSymbolFrom<FuncOp>(op, name));
  };
  for (NamedAttribute attr : op->getAttrDictionary()) {
    if (auto list = dyn_cast<ArrayAttr>(attr.getValue()))
      llvm::for_each(list, add);
    else
      add(attr.getValue());
  }
  return callees;
}

llvm::SetVector<FuncOp> findReachedFunctions(ArrayRef<Operation *> roots,
                                             SymbolTableCollection &symbols) {
  llvm::SetVector<FuncOp> reached;
  auto addNamed = [&](Operation *op) {
    for (FuncOp function : findCallees(op, symbols))
      if (function)
        reached.insert(function);
  };
  for (Operation *root : roots)
    root->walk(addNamed);
  for (size_t index = 0; index < reached.size(); ++index)
    reached[index]->walk(addNamed);
  return reached;
}

} // namespace skerry
