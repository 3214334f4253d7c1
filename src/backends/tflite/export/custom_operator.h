// Exports the ops that are not TFLite builtins, as Flex or custom operators.
#pragma once

#include "backends/tflite/export/export.h"
#include "dialects/ir.h"
#include "formats/tflite/model.h"

namespace skerry {

/// An op that is no builtin. A `tf` op is written as TensorFlow's converter does: as a Flex op,
/// which holds its `NodeDef`, or as a custom op with a map of its attributes.
Expected<formats::lite::Operator> exportCustomOperator(Operation *op,
                                                       const TfliteExportOptions &options);

} // namespace skerry
