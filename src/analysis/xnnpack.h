// Which operators LiteRT's default delegate takes. Each other one splits the run, and uses a plain
// kernel.
#pragma once

#include "dialects/ir.h"

namespace skerry {

/// Why LiteRT would not hand the operator `op` to XNNPACK; empty if it would.
StringRef findXnnpackObstacle(Operation *op);

} // namespace skerry
