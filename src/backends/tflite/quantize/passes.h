// Passes that quantize `tfl` IR. passes.td describes them.
#pragma once

#include "dialects/quantfork/ops.h"
#include "dialects/tf/ops.h"
#include "dialects/tfl/ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Pass/Pass.h"

namespace skerry::quantize {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "backends/tflite/quantize/passes.h.inc"

} // namespace skerry::quantize
