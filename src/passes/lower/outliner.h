#pragma once

#include "dialects/ir.h"

#include "llvm/ADT/StringMap.h"

namespace skerry::lower {

/// Creates a `tfl.while` like `model` whose regions only call `condition` and `body`.
Operation *createCallingLoop(OpBuilder &builder, Operation *model, TypeRange results,
                             ValueRange operands, FuncOp condition, FuncOp body);

/// Fills the empty `region` with a call of `callee`, whose results it yields.
void fillWithCall(Region &region, FuncOp callee, ValueRange operands);

/// Gives each region of `op` its own copy of the constants and handles that it uses from outside.
void sinkConstants(Operation *op);

/// Makes the values that the regions of `op` use from outside further arguments of each, and
/// returns them.
SmallVector<Value> captureAsArguments(Operation *op);

/// Moves the regions of loops and branches into functions, which become subgraphs.
class Outliner {
public:
  /// The two functions that the regions of `op` become. The regions must capture nothing.
  std::array<FuncOp, 2> outlineRegions(Operation *op, StringRef firstRole, StringRef secondRole);

  /// Replaces a loop of either dialect by a `tfl.while` that calls functions. `finish` may change
  /// what the body yields before it moves.
  void outlineLoop(Operation *loop, function_ref<void(Operation *yield)> finish);

private:
  SymbolTableCollection symbols;
  llvm::StringMap<unsigned> nameCounts;
};

} // namespace skerry::lower
