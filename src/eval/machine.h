// The inside of the `Interpreter`.
#pragma once

#include "eval/interpreter.h"
#include "reference/kernels.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/StringSaver.h"

#include <random>

namespace skerry::eval {

struct Expansion;

/// What is worked out once about a function.
struct Program {
  explicit Program(FuncOp function, bool isExpansion = false);

  FuncOp function;
  bool isExpansion;
  DenseMap<Operation *, SmallVector<Value, 2>> dying; // the values that nothing uses after an op
  DenseMap<Value, Tensor> constants;                  // and what is computed from them alone
  DenseMap<Operation *, std::unique_ptr<Expansion>> expansions;
};

/// An op that has no kernel, decomposed for the operands that it last had.
struct Expansion {
  bool fits(Operation *op, ArrayRef<Tensor> operands) const;
  static Expected<std::unique_ptr<Expansion>> create(Operation *op, ArrayRef<Tensor> operands);

  Tensors samples; // the operands that became constants, and the shapes of the others
  OwningOpRef<ModuleOp> module;
  Program program;
};

/// One call of a function.
struct Frame {
  explicit Frame(Program &program) : program(program) {}

  void dropValuesAfter(Operation *op);

  Program &program;
  DenseMap<Value, Tensor> values;
};

/// What lasts from one run to the next.
struct State { // NOLINT(bugprone-random-generator-seed): runs are to repeat
  bool isInitialized = false;
  llvm::StringMap<Tensor> variables, tables;
  DenseMap<OpOperand *, Tensor> recurrent;
  llvm::StringSet<> calledOnce;
  std::mt19937_64 random;
};

class Machine {
public:
  Machine(ModuleOp module, InterpreterHooks hooks)
      : hooks(std::move(hooks)), module(module), symbols(module) {}

  /// See `Interpreter::fork`.
  std::unique_ptr<Machine> fork() const;

  /// Runs a function as the model's user would.
  Expected<Tensors> enter(FuncOp function, ArrayRef<Tensor> inputs);

  Expected<Tensors> call(Operation *caller, StringRef callee, Tensors arguments);

  /// Gives the operands of the region's terminator.
  Expected<Tensors> runRegion(Frame &frame, Region &region, Tensors arguments = {});

  /// The handle of the variable `name`, which starts as the global tensor of that name, if any.
  Tensor findVariable(StringRef name);

  State state;
  InterpreterHooks hooks;
  size_t largestByteSize = 0;

private:
  Expected<Tensors> runProgram(Program &program, Tensors arguments);
  Error bind(Frame &frame, ValueRange values, Tensors tensors) const;
  Expected<Tensors> takeOperands(Frame &frame, Operation *op) const;
  Expected<Tensors> runOp(Frame &frame, Operation *op);
  Expected<Tensors> runLeaf(Program &program, Operation *op, Tensors operands);
  Expected<Tensors> runExpanded(Program &program, Operation *op, Tensors operands);
  Expected<Tensor> readBoundInput(BlockArgument argument, Operation *source);

  /// A weight that is a recipe is computed once, and freed with the machine.
  Tensor loadConstant(const Tensor &constant);

  ModuleOp module;
  SymbolTable symbols;
  DenseMap<Operation *, std::shared_ptr<Program>> programs;
  DenseMap<const Storage *, StorageRef> proxies; // of the constants
  llvm::BumpPtrAllocator memory;
  llvm::UniqueStringSaver strings{memory};
  int depth = 0;
};

/// Runs `op` if it is one that runs regions or functions, in which case it takes the operands.
std::optional<Expected<Tensors>> runControlFlow(Machine &machine, Frame &frame, Operation *op,
                                                Tensors &operands);

/// One evaluation of an op that has effects.
struct Step : reference::Invocation {
  Machine &machine;
};

using Effects = OpFunctions<Expected<Tensors>, const Step>;

void addRandomEffects(Effects &table);
void addTableEffects(Effects &table);
void addVariableEffects(Effects &table);

/// Makes a variable's handle.
Tensor makeVariable(std::optional<Tensor> value);

/// `error` with the place of `op` before it, and a next step if it has none.
Error locate(Operation *op, Error error);

} // namespace skerry::eval
