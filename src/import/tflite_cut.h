#pragma once

#include "formats/tflite/model.h"
#include "import/tflite.h"

namespace skerry {

/// Gives the first subgraph the inputs and outputs that `options` name.
Error cutModel(formats::lite::Model &model, const TfliteImportOptions &options);

} // namespace skerry
