// The interpreter. It runs an op by its kernel, or else by its decomposition into the core.
#pragma once

#include "reference/evaluate.h"

namespace skerry {

namespace eval {
class Machine;
} // namespace eval

using ValueObserver = std::function<void(Value, const Tensor &)>;

struct InterpreterHooks {
  /// Sees each argument and each result that is not a constant, whenever it gets a value.
  ValueObserver observe;

  /// Sees each op that has computed its results from more than constants, and may replace them.
  std::function<void(Operation *, ArrayRef<Tensor> operands, MutableArrayRef<Tensor> results)>
      onStep;

  /// Asked before each op. If it says yes, the run ends with an error.
  std::function<bool()> isCancelled;
};

/// Runs the functions of a module in the `tf` and `tfl` dialects. Variables, tables and the state
/// of recurrent ops last from one run to the next. The module must not change meanwhile.
class Interpreter {
public:
  explicit Interpreter(ModuleOp module, InterpreterHooks hooks = {});
  Interpreter(const Interpreter &) = delete;
  Interpreter &operator=(const Interpreter &) = delete;
  ~Interpreter();

  /// `inputs` has a tensor of its `storedTypeOf` for each argument that is not a bound input. The
  /// first run begins with the module's initializers. Strings among the results last as long as
  /// the interpreter and the module do.
  Expected<Tensors> run(FuncOp function, ArrayRef<Tensor> inputs);

  /// Returns all state to what it was at first.
  void reset();

  void setHooks(InterpreterHooks hooks);

  /// An interpreter for another thread, with the constants that this one has computed. It may run
  /// only functions that this one has run, and for which `isStraightLine` holds.
  Interpreter fork() const;

  /// Of any tensor that it has computed from more than constants.
  size_t getLargestByteSize() const;

private:
  explicit Interpreter(std::unique_ptr<eval::Machine> machine);

  std::unique_ptr<eval::Machine> machine;
};

/// Whether each run of `function` takes the same steps, and neither reads nor leaves any state.
bool isStraightLine(FuncOp function);

/// The arguments of `function` that its caller gives.
SmallVector<BlockArgument> getFedArguments(FuncOp function);

} // namespace skerry
