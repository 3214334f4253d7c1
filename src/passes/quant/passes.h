// Passes that quantize `tfl` IR.
#pragma once

#include "dialects/tf/ops.h"
#include "dialects/tfl/ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Pass/Pass.h"

namespace skerry::quantize {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "passes/quant/passes.h.inc"

} // namespace skerry::quantize
