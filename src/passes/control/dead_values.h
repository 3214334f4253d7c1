#pragma once

#include "dialects/ir.h"

namespace skerry::control {

/// Erases whatever neither a result of `function` nor an effect depends on. That includes values
/// that a loop carries only to compute their own next value.
void eraseDeadValues(FuncOp function);

} // namespace skerry::control
