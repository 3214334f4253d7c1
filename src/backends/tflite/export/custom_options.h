// The attributes of a custom op, as the FlexBuffer map that its kernel receives.
#pragma once

#include "backends/tensorflow/export/attr_value.h"

#include <vector>

namespace skerry {

/// A type becomes its number in the .tflite schema, and a shape a list of sizes with -1 for a
/// dynamic one, or null if its rank is unknown. An attribute that has no form is an error.
Expected<std::vector<uint8_t>> exportCustomOptions(const proto::NodeDef &node);

} // namespace skerry
