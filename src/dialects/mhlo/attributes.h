// The `mhlo` dialect.
#pragma once

#include "dialects/ir.h"

#include "dialects/mhlo/dialect.h.inc"

#define GET_ATTRDEF_CLASSES
#include "dialects/mhlo/attrs.h.inc"
