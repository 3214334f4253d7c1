// Emits the stages of an embedding loop as function calls, so that consecutive steps can overlap.
#pragma once

#include "backends/xla/embedding/embedding_loop.h"

#include "mlir/IR/SymbolTable.h"

namespace skerry::xla {

/// A value of the loop's body, in one of a few consecutive steps.
using StepValue = std::pair<int, Value>;

/// Emits the stages of consecutive steps of an embedding loop, in any order that their values
/// allow.
class Steps {
public:
  struct Work {
    Stage stage;
    int step;
  };

  /// Step 0 has `arguments`.
  Steps(EmbeddingLoop &loop, SymbolTable &symbols, OpBuilder builder, ValueRange arguments);

  /// Puts `work` into a new function, and calls that.
  void run(StringRef name, ArrayRef<Work> work);

  /// Null if the stage that gives it has not run.
  Value lookup(StepValue value) { return values.lookup(resolve(value)); }
  void define(StepValue key, Value value) { values[key] = value; }

  /// The arguments of `step`, each null if it is not there yet.
  SmallVector<Value> argumentsOf(int step);

  /// Calls `function` at the builder's position.
  ResultRange call(FuncOp function, ValueRange arguments);

  OpBuilder builder;

private:
  /// An argument of a later step is what the step before it returned.
  StepValue resolve(StepValue value);

  EmbeddingLoop &loop;
  SymbolTable &symbols;
  DenseMap<StepValue, Value> values;
};

/// A private function at the end of the module, with an empty block and no signature yet.
FuncOp createFunction(StringRef name, Location location, SymbolTable &symbols);

/// Ends `function` with a return of `results`, and gives it its signature.
void finishFunction(FuncOp function, ValueRange results);

} // namespace skerry::xla
