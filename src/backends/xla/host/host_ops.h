// "Outside compilation": ops of a cluster that run on the host.
#pragma once

#include "dialects/tf_device/attributes.h"

namespace skerry::xla {

/// On an op for the host that runs once for each core, on that core's shards.
constexpr llvm::StringLiteral kMapped = "_xla_map_outside_compilation";

/// Whether `op` itself is marked to run on the host.
inline bool isMarkedForHost(Operation *op) { return op->hasAttr(tf_device::kOutsideCompilation); }

inline void markForHost(Operation *op, const Twine &group) {
  op->setAttr(tf_device::kOutsideCompilation, StringAttr::get(op->getContext(), group));
}

/// Whether `op` or an op around it is marked.
bool runsOnHost(Operation *op);

/// Whether values of `type` can pass between the host and a compiled program.
bool isTransferable(Type type);

} // namespace skerry::xla
