// Registers the dialects that a model's IR may use.
#pragma once

#include "dialects/ir.h"

namespace skerry {

/// All dialects that a model's IR may use.
void registerDialects(DialectRegistry &registry);

} // namespace skerry
