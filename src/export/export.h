// Turns a module into a file.
#pragma once

#include "dialects/ir.h"
#include "formats/tflite/model.h"
#include "support/output_file.h"

namespace skerry {

struct TfliteExportOptions {
  /// A `tf` op becomes a Flex op if it is in TensorFlow's registry, and otherwise a custom op.
  bool allowsBuiltin = true, allowsFlex = true, allowsCustom = true;
  bool stripsNames = false; // of all tensors but the inputs and outputs
  /// States the runtime that the operators' versions need, as TensorFlow does, and not the kernels.
  bool statesRuntimeByVersions = false;
};

/// Each function becomes a subgraph.
Expected<formats::lite::Model> exportTflite(ModuleOp module,
                                            const TfliteExportOptions &options = {});

/// Prints `module` with its weights and its nodes' names, in a form that `importMlir` reads.
Error exportMlir(ModuleOp module, Output &file);

} // namespace skerry
