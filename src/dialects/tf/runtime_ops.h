// The ops of runtime.ops, which only the bridge and the serving runtime know.
#pragma once

#include "dialects/tf/ops.h"

namespace skerry::tf {

#include "dialects/tf/runtime_ops.h.inc"

void addRuntimeOps(Dialect &dialect);

} // namespace skerry::tf
