#pragma once

#include "dialects/ir.h"

namespace skerry {

/// Makes the shape rules part of the verifiers of the `tf` ops whose shapes TensorFlow checks.
void registerShapeVerifiers(DialectRegistry &registry);

} // namespace skerry
