// Passes from `tfl` IR to `tfl` IR. passes.td describes them.
#pragma once

#include "dialects/tf/ops.h"
#include "dialects/tfl/ops.h"

#include "mlir/Pass/Pass.h"

namespace skerry::lite {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "passes/lite/passes.h.inc"

/// Makes `-canonicalize` simplify `tfl` ops.
void registerCanonicalForms(DialectRegistry &registry);

} // namespace skerry::lite
