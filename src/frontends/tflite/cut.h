// Cuts a .tflite model at the tensors that the user chose as its inputs and outputs.
#pragma once

#include "formats/tflite/model.h"
#include "frontends/tflite/model.h"

namespace skerry {

/// Gives the first subgraph the inputs and outputs that `options` name.
Error cutModel(formats::lite::Model &model, const TfliteImportOptions &options);

} // namespace skerry
