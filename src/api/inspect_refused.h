// Describes a .tflite that holds more than the IR can, from the file's own tables.
#pragma once

#include "api/inspect.h"

namespace skerry {

/// Nothing unless `path` is a sound .tflite that the importer refuses for what it holds.
std::optional<Inspection> inspectRefusedTflite(StringRef path);

} // namespace skerry
