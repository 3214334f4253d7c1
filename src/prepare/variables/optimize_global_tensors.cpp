// Marks the global tensors that nothing writes as immutable, and erases the unused ones.
#include "analysis/resource_uses.h"
#include "dialects/tf/variables.h"
#include "prepare/passes.h"
#include "prepare/variables/bound_inputs.h"
#include "prepare/variables/signatures.h"

#include "llvm/ADT/StringSet.h"

namespace skerry::prepare {

#define GEN_PASS_DEF_OPTIMIZEGLOBALTENSORS
#include "prepare/passes.h.inc"

namespace {

using namespace tf_saved_model;

/// Also gives the tensor the static type that an immutable one needs.
void makeImmutable(GlobalTensorOp global, ArrayRef<Value> arguments) {
  auto type = cast<TensorType>(global.getValueAttr().getType());
  global.setIsMutable(false);
  global.setType(type);
  for (Value argument : arguments)
    argument.setType(makeResourceType(type));
}

struct OptimizeGlobalTensors : impl::OptimizeGlobalTensorsBase<OptimizeGlobalTensors> {
  using Base::Base;

  void runOnOperation() override {
    if (getOperation().getOps<GlobalTensorOp>().empty())
      return;
    // A variable that is still reached by name may be written through that name.
    llvm::StringSet<> named;
    getOperation().walk([&](Operation *op) {
      if (tf::isVariable(op))
        named.insert(tf::getVariableSymbol(op));
    });
    HandleFlow flow(getOperation());
    BoundInputs bound(getOperation());
    for (auto global : getOperation().getOps<GlobalTensorOp>())
      if (global.getValueAttr() && !isExported(global) && !named.contains(global.getSymName()) &&
          ResourceUses(bound.argumentsOf(global), flow).writes.empty())
        makeImmutable(global, bound.argumentsOf(global));
    bound.eraseUnused([&](GlobalTensorOp global) {
      return !isExported(global) && !named.contains(global.getSymName());
    });
    updateSignatures(getOperation());
  }
};

} // namespace
} // namespace skerry::prepare
