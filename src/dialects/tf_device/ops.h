// The `tf_device` dialect.
#pragma once

#include "dialects/ir.h"
#include "dialects/tf_type/types.h"

#include "dialects/tf_device/dialect.h.inc"

#define GET_OP_CLASSES
#include "dialects/tf_device/ops.h.inc"
