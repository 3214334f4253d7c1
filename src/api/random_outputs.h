// Finds the outputs that depend on random numbers, which each runtime draws in its own way.
#pragma once

#include "dialects/ir.h"

#include "llvm/ADT/BitVector.h"

namespace skerry {

/// A bit for each result of `entry`, a function of a .tflite. Random numbers that enter or leave a
/// subgraph's control flow or a variable are taken to reach every output.
llvm::BitVector findRandomOutputs(FuncOp entry);

} // namespace skerry
