// Builds the `Outline` of a module.
#pragma once

#include "api/outline.h"
#include "dialects/ir.h"

namespace skerry {

/// With `isLite`, the ops of `module` are the operators of a .tflite.
Outline outlineModule(ModuleOp module, bool isLite);

} // namespace skerry
