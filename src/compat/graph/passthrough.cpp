// Passes that parse the IR that an `MlirPassthroughOp` holds, or print a module.
#include "compat/graph/passes.h"
#include "dialects/tf/ops.h"
#include "prepare/variables/signatures.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/Parser/Parser.h"

namespace skerry::compat {

#define GEN_PASS_DEF_MATERIALIZEPASSTHROUGH
#define GEN_PASS_DEF_PRINT
#include "compat/graph/passes.h.inc"

namespace {

LogicalResult materialize(tf::MlirPassthroughOp op) {
  std::string text = op.getMlirModule().str(); // with a final zero
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(text, op.getContext());
  auto main = module ? module->lookupSymbol<FuncOp>("main") : nullptr;
  if (!main || !main.getBody().hasOneBlock() || main.getNumArguments() != op->getNumOperands() ||
      main.getNumResults() != op->getNumResults() || !llvm::hasSingleElement(*module->getBody()))
    return op.emitError(
        "its module must hold only @main, with one block and the op's operands and results");

  OpBuilder builder(op);
  IRMapping values;
  for (auto [argument, operand] : llvm::zip(main.getArguments(), op->getOperands()))
    values.map(argument, castTo(argument.getType(), operand, builder));
  for (Operation &inner : main.front().without_terminator())
    builder.clone(inner, values);
  for (auto [result, returned] : llvm::zip(op->getResults(), main.front().back().getOperands()))
    result.replaceAllUsesWith(castTo(result.getType(), values.lookup(returned), builder));
  op.erase();
  return success();
}

struct MaterializePassthrough : impl::MaterializePassthroughBase<MaterializePassthrough> {
  using Base::Base;

  void runOnOperation() override {
    if (getOperation()
            .walk([](tf::MlirPassthroughOp op) -> WalkResult { return materialize(op); })
            .wasInterrupted())
      signalPassFailure();
  }
};

struct Print : impl::PrintBase<Print> {
  using Base::Base;

  void runOnOperation() override {
    llvm::errs() << getOperation() << '\n';
    markAllAnalysesPreserved();
  }
};

} // namespace

} // namespace skerry::compat
