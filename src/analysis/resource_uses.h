// Finds the reads and writes of one variable, through all aliases of its handles.
#pragma once

#include "analysis/handle_flow.h"

namespace skerry {

/// What the ops of a module do with one variable, given all its `handles`.
struct ResourceUses {
  ResourceUses(ArrayRef<Value> handles, const HandleFlow &flow);

  llvm::SetVector<Value> aliases; // the handles, and what they become
  SmallVector<Operation *> reads;
  SmallVector<Operation *> writes; // or whatever else may be one
  bool isShared = false;           // an alias may also stand for another variable
};

} // namespace skerry
