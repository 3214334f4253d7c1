// Passes that bring StableHLO into the `tf` dialect. passes.td describes them.
#pragma once

#include "dialects/ir.h"

#include "mlir/Pass/Pass.h"

namespace skerry::stablehlo {

#define GEN_PASS_DECL
#include "frontends/stablehlo/passes.h.inc"

/// Whether `module` has StableHLO or a call of it. If so, this loads the dialects for these passes.
bool prepareForStablehlo(ModuleOp module);

/// The same, for the ops that `stablehlo-unwrap` replaces.
bool prepareForWrappers(ModuleOp module);

} // namespace skerry::stablehlo
