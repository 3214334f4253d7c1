// Rules that only the steps of TensorFlow's converter apply.
#pragma once

#include "rewrite/rules.h"

namespace skerry::compat {

/// Rules that spell a StridedSlice with one plain entry for each axis.
void addSliceMaskRules(Rules &rules);
/// Rules that broadcast the operands of a `tfl` op whose kernel cannot at their rank.
void addExplicitBroadcastRules(Rules &rules);

} // namespace skerry::compat
