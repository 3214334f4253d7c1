// Lowers the ops that take parts of a tensor to TFLite.
#pragma once

#include "rewrite/emitter.h"
#include "shapes/slice_plan.h"

namespace skerry::legalize {

/// Gives `value`, which has been cut as `plan` says, the plan's new axes. If `dropsAxes`, it still
/// has the axes that the plan drops, and loses them.
Value restoreAxes(Value value, const SlicePlan &plan, bool dropsAxes, Emitter &e);

} // namespace skerry::legalize
