#include "eval/interpreter.h"

#include "dialects/tf_saved_model/ops.h"
#include "eval/machine.h"

namespace skerry {

Interpreter::Interpreter(ModuleOp module, InterpreterHooks hooks)
    : machine(std::make_unique<eval::Machine>(module, std::move(hooks))) {}

Interpreter::~Interpreter() = default;

Expected<Tensors> Interpreter::run(FuncOp function, ArrayRef<Tensor> inputs) {
  return machine->enter(function, inputs);
}

void Interpreter::reset() { machine->state = eval::State(); }

SmallVector<BlockArgument> getFedArguments(FuncOp function) {
  return llvm::filter_to_vector(function.getArguments(), [&](BlockArgument argument) {
    return !function.getArgAttr(argument.getArgNumber(), tf_saved_model::kBoundInput);
  });
}

} // namespace skerry
