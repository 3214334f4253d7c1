// A TF1 graph may have control flow that the bridge does not handle. So each TPU cluster becomes
// one island, moves into a function of a nested module, and moves back once that module is lowered.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace skerry::xla {

/// On a function that a `TPUPartitionedCall` reaches, which is compiled when it is first called.
constexpr llvm::StringLiteral kSkipOutlining = "_skip_island_outlining";

/// The name of the module that holds the outlined islands.
constexpr llvm::StringLiteral kOutlinedModule = "_tpu_v1_compat_outlined";

} // namespace skerry::xla
