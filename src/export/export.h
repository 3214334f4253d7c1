// Turns a module into a file.
#pragma once

#include "dialects/ir.h"
#include "formats/tflite/model.h"
#include "support/output_file.h"

namespace skerry {

/// Each function becomes a subgraph. A `tf` op becomes a Flex op, or a custom one if it is unknown.
Expected<formats::lite::Model> exportTflite(ModuleOp module);

/// Prints `module` with its weights and its nodes' names, in a form that `importMlir` reads.
Error exportMlir(ModuleOp module, Output &file);

} // namespace skerry
