// Turns a module of `tfl` ops into the model of a .tflite file.
#pragma once

#include "dialects/ir.h"
#include "formats/tflite/model.h"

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

} // namespace skerry
