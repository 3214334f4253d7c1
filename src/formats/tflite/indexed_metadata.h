// Metadata that refers to operators or tensors by position: the control edges, and the memory plan
// of the runtime for microcontrollers.
#pragma once

#include "formats/tflite/model.h"

namespace skerry::formats::lite {

/// Turns the entries of a file into a form that survives renumbering.
Error detachIndexedMetadata(Model &model);

/// The entries to write for `model`.
Expected<std::vector<std::pair<std::string, std::string>>>
attachIndexedMetadata(const Model &model);

} // namespace skerry::formats::lite
