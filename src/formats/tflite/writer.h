#pragma once

#include "formats/tflite/model.h"
#include "support/output_file.h"

namespace skerry::formats::lite {

/// Writes `model`. Equal constants share a buffer, and equal models give equal bytes.
Error writeModel(const Model &model, Output &file);

} // namespace skerry::formats::lite
