#include "dialects/tf/variables.h"
#include "passes/graph/passes.h"
#include "passes/rewrite/rules.h"

namespace skerry::graph {

#define GEN_PASS_DEF_READONLYREFERENCESTORESOURCES
#include "passes/graph/passes.h.inc"

namespace {

/// Any op may take a reference as a value. Only those that ask for a reference can write to it.
bool mayWrite(Operation *user) {
  auto op = dyn_cast<TableOp>(user);
  return op ? llvm::any_of(op.getSpec().operands, std::mem_fn(&ArgSpec::isRef))
            : !isa<func::ReturnOp>(user);
}

void replaceByRead(Operation *variable) {
  OpBuilder builder(variable);
  TensorType type = tf::getVariableType(variable);
  auto handle =
      tf::create<tf::VarHandleOp>(builder, variable->getLoc(), makeResourceType(type), {});
  for (StringRef name : {"container", "shared_name"})
    handle->setAttr(name, TableOp(variable).get<Attribute>(name));
  variable->replaceAllUsesWith(
      tf::create<tf::ReadVariableOp>(builder, variable->getLoc(), type, handle.getResult())
          ->getResults());
  variable->erase();
}

struct ReadonlyReferencesToResources
    : impl::ReadonlyReferencesToResourcesBase<ReadonlyReferencesToResources> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk([](Operation *op) {
      if (isa<tf::VariableV2Op, tf::VariableOp>(op) && llvm::none_of(op->getUsers(), mayWrite))
        replaceByRead(op);
    });
    updateResultTypes(getOperation());
  }
};

} // namespace
} // namespace skerry::graph
