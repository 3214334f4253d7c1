#include "eval/interpreter.h"

#include "dialects/tf_saved_model/ops.h"
#include "dialects/tfl/builtin.h"
#include "eval/machine.h"

#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace skerry {

Interpreter::Interpreter(ModuleOp module, InterpreterHooks hooks)
    : machine(std::make_unique<eval::Machine>(module, std::move(hooks))) {}

Interpreter::Interpreter(std::unique_ptr<eval::Machine> machine) : machine(std::move(machine)) {}

Interpreter::~Interpreter() = default;

Expected<Tensors> Interpreter::run(FuncOp function, ArrayRef<Tensor> inputs) {
  return machine->enter(function, inputs);
}

void Interpreter::reset() { machine->state = eval::State(); }

void Interpreter::setHooks(InterpreterHooks hooks) { machine->hooks = std::move(hooks); }

Interpreter Interpreter::fork() const { return Interpreter(machine->fork()); }

size_t Interpreter::getLargestByteSize() const { return machine->largestByteSize; }

bool isStraightLine(FuncOp function) {
  auto isPlain = [](Operation &op) {
    const tfl::Builtin *builtin = tfl::Builtin::of(&op);
    return op.hasTrait<OpTrait::ConstantLike>() ||
           (builtin && builtin->stateOperands == 0 && op.getNumRegions() == 0 &&
            isMemoryEffectFree(&op));
  };
  auto holdsNumbers = [](Value value) { return dtypeOf(value) != DType::String; };
  return getFedArguments(function).size() == function.getNumArguments() &&
         llvm::all_of(function.getArguments(), holdsNumbers) &&
         llvm::all_of(function.front().without_terminator(), isPlain);
}

SmallVector<BlockArgument> getFedArguments(FuncOp function) {
  return llvm::filter_to_vector(function.getArguments(), [&](BlockArgument argument) {
    return !function.getArgAttr(argument.getArgNumber(), tf_saved_model::kBoundInput);
  });
}

} // namespace skerry
