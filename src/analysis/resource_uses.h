#pragma once

#include "dialects/ir.h"

namespace skerry {

/// What the ops of a function do with a variable's handle.
struct ResourceUses {
  explicit ResourceUses(Value handle);

  SmallVector<Operation *> reads;
  SmallVector<Operation *> aliases; // ops that pass the handle on, each before those that use it
  bool mayWrite = false;
};

} // namespace skerry
