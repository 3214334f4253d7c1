// The attribute with which `tfl-guard-loops` marks a loop for later passes.
#pragma once

#include "support/llvm.h"

namespace skerry::legalize {

/// Marks a loop whose body the runtime must size again for each iteration, and only once it runs.
constexpr llvm::StringLiteral kResizesValues = "tfl.resizes_values";

} // namespace skerry::legalize
