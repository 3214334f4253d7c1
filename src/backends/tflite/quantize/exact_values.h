// Values that must not be rounded because of their role in the program, whatever their range.
#pragma once

#include "dialects/ir.h"

namespace skerry::quantize {

/// Keeps in float all that a loop computes for its condition, unless integers bound its iterations.
/// With rounding, a difference may never fall below its tolerance.
void keepConvergenceInFloat(ModuleOp module);

/// Keeps in float the lookups in tables with masks, whose scale would wipe out the other entries.
void keepMaskedTablesInFloat(ModuleOp module);

/// Keeps in float the ops by which constants lead to an angle or a decision, such as the
/// frequencies of a rotary embedding or a table of indices. A small relative error in them is a
/// large one there.
void keepExactConstantsInFloat(ModuleOp module);

/// Keeps in float the arithmetic that a loop or a variable accumulates, where rounding would lose
/// small steps, and the arithmetic by which inputs and counters lead to a decision.
/// With `stateBits`, state in which errors die out may be rounded to so many bits: what is
/// multiplied by a computed gate, as in an LSTM's cell, and moving averages.
void keepCountersInFloat(ModuleOp module, std::optional<unsigned> stateBits);

} // namespace skerry::quantize
