// Passes that make `tf` ops fewer, simpler or faster.
#pragma once

#include "dialects/tf/ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Pass/Pass.h"

namespace skerry::simplify {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "passes/simplify/passes.h.inc"

} // namespace skerry::simplify
