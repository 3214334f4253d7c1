// Outlines the regions of loops and branches into functions, which become subgraphs.
#pragma once

#include "dialects/ir.h"

#include "llvm/ADT/StringMap.h"

namespace skerry::legalize {

/// Creates a `tfl.while` like `model` whose regions only call `condition` and `body`.
Operation *createCallingLoop(OpBuilder &builder, Operation *model, TypeRange results,
                             ValueRange operands, FuncOp condition, FuncOp body);

/// Fills the empty `region` with a call of `callee`, whose results it yields.
void fillWithCall(Region &region, FuncOp callee, ValueRange operands);

/// Gives each region of `op` its own copy of the constants and handles that it uses from outside.
void sinkConstants(Operation *op);

/// Makes `output`, an operand of a terminator, a copy that the runtime makes when it runs the
/// subgraph, in memory that it has planned. SQUEEZE does that even for a constant.
void copyAtRunTime(OpOperand &output);

/// Moves the regions of loops and branches into functions, which become subgraphs.
class Outliner {
public:
  /// The two functions that the regions of `op` become, which take `captures` last.
  std::array<FuncOp, 2> outlineRegions(Operation *op, ValueRange captures, StringRef firstRole,
                                       StringRef secondRole);

  /// Replaces a loop of either dialect by a `tfl.while` that calls functions. `finish` gets the
  /// terminator of the body's function, and may change what that returns.
  void outlineLoop(Operation *loop, function_ref<void(Operation *)> finish);

private:
  SymbolTableCollection symbols;
  llvm::StringMap<unsigned> nameCounts;
};

} // namespace skerry::legalize
