// Outlines regions and groups of ops into functions.
#pragma once

#include "dialects/ir.h"

namespace skerry {

/// The values from outside that `regions` use, in the order of their first use.
SmallVector<Value> findCaptures(MutableArrayRef<Region> regions);

/// Gives `region` its own copy of each op that it uses from outside and that `isCheap`. Such an op
/// has no operands.
void copyInto(Region &region, function_ref<bool(Operation *)> isCheap);
void copyConstantsInto(Region &region);

/// Moves the one block of `region` into a private function, which is in no module yet. The function
/// takes the region's arguments and then `captures`, and returns the operands of the terminator.
FuncOp outlineRegion(Region &region, StringRef name, ValueRange captures);

/// Ops of one block that have moved into a function, and what a call of it has to take and give.
struct Outlined {
  FuncOp function; // private, and in no module yet
  SmallVector<Value> inputs, outputs;

  /// Makes the users of the ops' results use the results of `call`.
  void replaceOutputs(Operation *call) const;
};

Outlined outlineOps(ArrayRef<Operation *> ops, StringRef name);

} // namespace skerry
