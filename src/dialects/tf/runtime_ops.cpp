#include "dialects/tf/runtime_ops.h"

namespace skerry::tf {

#include "dialects/tf/runtime_ops.cpp.inc"

void addRuntimeOps(Dialect &dialect) { addTableOps(dialect, kRuntimeOps); }

} // namespace skerry::tf
