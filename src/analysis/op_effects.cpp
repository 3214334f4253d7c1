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

} // namespace skerry
