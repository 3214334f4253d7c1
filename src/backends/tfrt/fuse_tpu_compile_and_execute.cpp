// Fuses the compilation of a TPU program and its executions into one `TPUCompileMlirAndExecute`.
#include "backends/tfrt/passes.h"
#include "dialects/tf/runtime_ops.h"
#include "dialects/tf_device/attributes.h"
#include "dialects/tf_executor/islands.h"

namespace skerry::tfrt {

#define GEN_PASS_DEF_FUSETPUCOMPILEANDEXECUTE
#include "backends/tfrt/passes.h.inc"

namespace {

using namespace tf;

/// The value that `tiles`, one for each core, were split from; null if there is none.
Value findWhole(SmallVector<Value> tiles) {
  while (!llvm::all_equal(tiles)) {
    for (Value &tile : tiles) {
      auto split = tile.getDefiningOp<SplitOp>();
      if (!split)
        return nullptr;
      tile = split.getValue();
    }
  }
  return tiles.front();
}

/// Moves the ops between `compile` and `fused` that need its program behind `fused`.
LogicalResult delayUsers(Operation *compile, Operation *fused) {
  SetVector<Operation *> users;
  users.insert(compile);
  auto isUser = [&](Operation *op) {
    return llvm::any_of(tf_executor::getInputs(op),
                        [&](Value input) { return users.contains(input.getDefiningOp()); });
  };
  for (Operation *op = compile->getNextNode(); op != fused; op = op->getNextNode())
    if (isUser(op))
      users.insert(op);
  for (Operation *user : llvm::reverse(users.getArrayRef().drop_front()))
    user->moveAfter(fused);
  return failure(isUser(fused));
}

Operation *createFused(_TPUCompileMlirOp compile, Operation *execute, SmallVector<Value> operands) {
  OpBuilder builder(execute);
  auto count = static_cast<int32_t>(operands.size());
  SmallVector<int32_t> bounded;
  for (int32_t index = 0; index < count; ++index) {
    if (auto bounds = operands[index].getDefiningOp<SetStaticDimensionBoundsOp>()) {
      bounded.push_back(index);
      operands.push_back(bounds.getStaticShape());
    }
  }
  SmallVector<Type> results = {compile.getProgram().front().getType()};
  llvm::append_range(results, execute->getResultTypes());
  StringRef producer = tf_device::findString(execute, "_producer_name");
  return create<TPUCompileMlirAndExecuteOp>(
      builder, execute->getLoc(), results, operands,
      {{"metadata", builder.getStringAttr(compile.getMetadata())},
       {"mlir_module", builder.getStringAttr(compile.getMlirModule())},
       {"operandSegmentSizes",
        builder.getDenseI32ArrayAttr({count, static_cast<int32_t>(bounded.size())})},
       {"operands_with_static_shape", builder.getI32ArrayAttr(bounded)},
       {"producer_name", builder.getStringAttr(producer.empty() ? "default" : producer)}});
}

/// `executes` run the program, each on one core. The fused op splits the operands by itself.
LogicalResult fuse(_TPUCompileMlirOp compile, ArrayRef<Operation *> executes) {
  auto refuse = [&](StringRef why) -> LogicalResult {
    return compile.emitError("cannot fuse the compilation with its execution: ")
           << why << "\nKeep the two apart for this model.";
  };
  Operation *first = executes.front();
  for (Operation *execute : executes)
    if (execute->getBlock() != compile->getBlock() ||
        execute->getNumOperands() != first->getNumOperands() ||
        (execute != first && !execute->use_empty()))
      return refuse("its cores differ in their place, their operands or their results");
  if (executes.size() != compile.getProgram().size())
    return refuse("a program does not run exactly once");
  if (!llvm::all_of(compile.getCompilationStatus().getUsers(),
                    llvm::IsaPred<TPUCompileSucceededAssertOp>))
    return refuse("its status is used");
  SmallVector<Value> operands;
  for (unsigned index : llvm::seq(first->getNumOperands() - 1))
    operands.push_back(findWhole(llvm::map_to_vector(
        executes, [&](Operation *execute) { return execute->getOperand(index); })));
  if (llvm::is_contained(operands, Value()))
    return refuse("the operands of its cores are not parts of one tensor");

  Operation *fused = createFused(compile, first, operands);
  first->replaceAllUsesWith(fused->getResults().drop_front());
  for (Operation *execute : executes)
    execute->erase();
  for (Operation *check : llvm::make_early_inc_range(compile.getCompilationStatus().getUsers()))
    check->erase();
  if (failed(delayUsers(compile, fused)))
    return refuse("an operand depends on the program");
  for (Value program : compile.getProgram())
    program.replaceAllUsesWith(fused->getResult(0));
  compile.erase();
  return success();
}

struct FuseTpuCompileAndExecute : impl::FuseTpuCompileAndExecuteBase<FuseTpuCompileAndExecute> {
  using Base::Base;

  void runOnOperation() override {
    llvm::MapVector<Operation *, SmallVector<Operation *>> executes;
    getOperation().walk([&](TPUExecuteOp execute) {
      if (auto compile = execute.getKey().getDefiningOp<_TPUCompileMlirOp>())
        executes[compile].push_back(execute);
    });
    for (auto &[compile, users] : executes)
      if (failed(fuse(_TPUCompileMlirOp(compile), users)))
        return signalPassFailure();
    getOperation().walk([](SetStaticDimensionBoundsOp bounds) {
      bounds.getResult().replaceAllUsesWith(bounds.getInput());
      bounds.erase();
    });
  }
};

} // namespace

} // namespace skerry::tfrt
