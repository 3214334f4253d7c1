#pragma once

#include "passes/rewrite/rules.h"

namespace skerry {

/// Like `Rules::applyTo`, but takes each op's types as they are declared: they are neither checked
/// against its shape rule nor refined, and all its rules run whatever the ranks. That suits only
/// rules which check what they rely on.
LogicalResult applyAsDeclared(const Rules &rules, FuncOp function);

} // namespace skerry
