// Copies the initializers' ops into each signature, because a frozen graph has no init op. A
// signature that changes the initialized state is refused.
#include "backends/tensorflow/graph/passes.h"
#include "dialects/diagnostics.h"
#include "dialects/tf/variables.h"
#include "dialects/tf_saved_model/ops.h"
#include "prepare/variables/bound_inputs.h"

#include "llvm/ADT/StringSet.h"
#include "mlir/IR/IRMapping.h"

namespace skerry::tensorflow {

#define GEN_PASS_DEF_INLINEINITIALIZERS
#include "backends/tensorflow/graph/passes.h.inc"

namespace {

using namespace tf_saved_model;

/// Calls `visit` for each op that may change a variable or a table, with its name if that is known.
void forEachWrite(FuncOp function, function_ref<void(Operation *, StringRef)> visit) {
  function.walk([&](TableOp op) {
    if (!op.getSpec().has(OpSpec::Stateful) || op.getSpec().has(OpSpec::Removable) ||
        op->getNumRegions() != 0)
      return;
    for (Value operand : op->getOperands()) {
      if (dtypeOf(operand) != DType::Resource)
        continue;
      Operation *resource = tf::findResource(operand);
      visit(op, resource ? tf::getVariableSymbol(resource) : "");
    }
  });
}

struct InlineInitializers : impl::InlineInitializersBase<InlineInitializers> {
  using Base::Base;

  void runOnOperation() override {
    llvm::SetVector<FuncOp> initializers(
        llvm::from_range, prepare::findInitializers(getOperation(), SymbolTable(getOperation())));

    llvm::StringSet<> initialized;
    for (FuncOp initializer : initializers) {
      if (initializer.getNumArguments() != 0 || !initializer.getBody().hasOneBlock()) {
        initializer.emitError("an initializer must have one block and no bound inputs\nRun "
                              "-tf-saved-model-asset-sinking first.");
        return signalPassFailure();
      }
      forEachWrite(initializer, [&](Operation *, StringRef name) { initialized.insert(name); });
    }

    for (auto function : getOperation().getOps<FuncOp>()) {
      if (!function.isPublic() || function.isExternal() || initializers.contains(function))
        continue;
      forEachWrite(function, [&](Operation *op, StringRef name) {
        if (initialized.contains(name) || (name.empty() && !initialized.empty())) {
          emitError(op->getLoc(), "it changes the model's state, which a frozen graph cannot "
                                  "keep\nWrite a SavedModel, with --to saved_model.");
          signalPassFailure();
        }
      });
      OpBuilder builder = OpBuilder::atBlockBegin(&function.front());
      IRMapping copies;
      for (FuncOp initializer : initializers)
        for (Operation &op : initializer.front().without_terminator())
          builder.clone(op, copies);
    }
    for (auto list : llvm::make_early_inc_range(getOperation().getOps<SessionInitializerOp>()))
      list.erase();
    for (FuncOp initializer : initializers)
      initializer.erase();
  }
};

} // namespace

} // namespace skerry::tensorflow
