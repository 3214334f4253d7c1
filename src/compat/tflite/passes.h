// The steps of TensorFlow's converter to TFLite, one by one. passes.td describes them.
#pragma once

#include "dialects/tf/ops.h"
#include "dialects/tfl/ops.h"

#include "mlir/Pass/Pass.h"

namespace skerry::compat {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compat/tflite/passes.h.inc"

} // namespace skerry::compat
