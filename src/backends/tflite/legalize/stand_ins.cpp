#include "backends/tflite/legalize/stand_ins.h"

#include "analysis/handle_flow.h"
#include "dialects/tf/control_flow.h"
#include "dialects/tf/variables.h"
#include "dialects/tf_type/types.h"

#include "llvm/ADT/EquivalenceClasses.h"

namespace skerry::legalize {

constexpr llvm::StringLiteral kStandIn = "tf._StandIn";

static bool isStandIn(Operation *op) { return op->getName().getStringRef() == kStandIn; }

void replaceByStandIns(ModuleOp module, const DenseSet<Location> &locations) {
  module.walk([&](Operation *op) {
    if (!locations.contains(op->getLoc()) || !tf::isTfOp(op) ||
        op->hasTrait<OpTrait::IsTerminator>())
      return;
    OperationState state(op->getLoc(), kStandIn, op->getOperands(), op->getResultTypes());
    if (isa<tf::VariableV2Op, tf::VariableOp>(op)) // no lowering takes a reference
      state.types = {tf::getVariableType(op)};
    op->replaceAllUsesWith(OpBuilder(op).create(state));
    op->erase();
  });
}

static SmallVector<Value> findHandlesOf(Operation *op) {
  SmallVector<Value> handles(llvm::make_filter_range(op->getOperands(), isHandle));
  llvm::append_range(handles, llvm::make_filter_range(op->getResults(), isHandle));
  return handles;
}

StandInEffects::StandInEffects(ModuleOp module) {
  llvm::EquivalenceClasses<Value> families;
  SmallVector<Value> own;
  module.walk([&](Operation *op) {
    for (OpOperand &use : op->getOpOperands())
      for (Value target : isHandle(use.get()) ? findLocalTargets(use) : SmallVector<Value, 3>())
        families.unionSets(use.get(), target);
    if (tf::isControlFlow(op) || op->hasTrait<OpTrait::IsTerminator>())
      return;
    SmallVector<Value> used = findHandlesOf(op);
    for (Value handle : used)
      families.unionSets(handle, used.front());
    if (isStandIn(op))
      llvm::append_range(own, used);
  });
  for (Value handle : own) {
    if (!handles.contains(handle))
      handles.insert_range(families.members(handle));
    if (Operation *resource = tf::findResource(handle))
      resources.insert(tf::getVariableSymbol(resource));
  }
}

bool StandInEffects::isAffected(Value handle) const {
  Operation *resource = tf::findResource(handle);
  return handles.contains(handle) ||
         (resource && resources.contains(tf::getVariableSymbol(resource)));
}

bool StandInEffects::contains(Operation *op) const {
  return isStandIn(op) ||
         llvm::any_of(findHandlesOf(op), [&](Value handle) { return isAffected(handle); });
}

} // namespace skerry::legalize
