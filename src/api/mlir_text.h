// Writes a module as MLIR text that can be imported again.
#pragma once

#include "dialects/ir.h"
#include "support/output_file.h"

namespace skerry {

/// Prints `module` with its weights and its nodes' names, in a form that `importMlir` reads.
Error exportMlir(ModuleOp module, Output &file);

} // namespace skerry
