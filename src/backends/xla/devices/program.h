// The code that a cluster consists of.
#pragma once

#include "dialects/ir.h"

namespace skerry::xla {

/// `module` as the text that an op carries in an attribute, with its weights and locations.
std::string serializeModule(ModuleOp module);

/// The type of the key by which the runtime finds a compiled program.
RankedTensorType programKeyType(MLIRContext *context);

} // namespace skerry::xla
