#pragma once

#include "dialects/tfl/builtin.h"
#include "formats/tflite/model.h"

namespace skerry {

/// The options of `op`: its attributes, under their own names.
SmallVector<formats::lite::Option, 0> exportOptions(TableOp op, const tfl::Builtin &builtin);

} // namespace skerry
