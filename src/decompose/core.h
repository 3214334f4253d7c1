// The core is the subset of `tf` in which decompositions end. A back end maps these ops, and gets
// all others from their decompositions.
#pragma once

#include "dialects/tf/ops.h"

namespace skerry::decompose {

/// The core ops that compute tensors from tensors. Each has a shape rule and a kernel.
ArrayRef<const OpSpec *> getCoreComputations();

/// Whether `spec` is one of those, or a constant, control flow or an op with effects in the core.
bool isCore(const OpSpec &spec);

} // namespace skerry::decompose
