// How far two models may be apart, by the way in which they store their numbers.
#pragma once

#include "dialects/ir.h"
#include "eval/difference.h"

namespace skerry {

/// The tolerance for the coarser of the two, or for integers if one of them `wasQuantized`.
Tolerance findDefaultTolerance(ModuleOp reference, ModuleOp candidate, bool wasQuantized);

} // namespace skerry
