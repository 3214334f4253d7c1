// Passes from `tfl` IR to `tfl` IR. passes.td describes them.
#pragma once

#include "dialects/ir.h"

#include "mlir/Pass/Pass.h"

namespace skerry::lite {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "passes/lite/passes.h.inc"

} // namespace skerry::lite
