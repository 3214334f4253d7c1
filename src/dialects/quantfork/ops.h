// The `quantfork` dialect.
#pragma once

#include "dialects/ir.h"

#include "mlir/Interfaces/InferTypeOpInterface.h"

#include "dialects/quantfork/dialect.h.inc"

#define GET_OP_CLASSES
#include "dialects/quantfork/ops.h.inc"
