#include "dialects/tf/runtime_ops.h"

#include "dialects/tf/verifiers.h"

namespace skerry::tf {

#include "dialects/tf/runtime_ops.cpp.inc"

void addRuntimeOps(Dialect &dialect) {
  addTableOps(dialect, kRuntimeOps);
  enforceConstraints(dialect.getContext(), kRuntimeOpsConstraints);
}

} // namespace skerry::tf
