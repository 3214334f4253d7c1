// Estimates the memory that a model's intermediate tensors need at run time.
#pragma once

#include "dialects/ir.h"

namespace skerry {

/// The bytes that `value` takes in a runtime, with each dynamic size taken as 1.
uint64_t sizeInMemory(Value value);

/// The most bytes that computed tensors take at one time while the ops of `block` run in order. No
/// runtime's arena can be smaller, unless its kernels work in place.
uint64_t findPeakActivations(Block &block);

} // namespace skerry
