#pragma once

#include "dialects/ir.h"
#include "formats/tflite/model.h"

namespace skerry {

/// A `tf` op as TensorFlow's converter writes it: one from the registry as a Flex op, which holds
/// its `NodeDef`, and any other as a custom op with a map of its attributes.
Expected<formats::lite::Operator> exportCustomOperator(Operation *op);

} // namespace skerry
