// Describes the signatures of a module as plain data.
#pragma once

#include "dialects/tf_saved_model/signatures.h"
#include "eval/signature.h"

namespace skerry {

/// The inputs and outputs of `function`.
Signature describeSignature(FuncOp function);
std::vector<Signature> describeSignatures(ModuleOp module);

} // namespace skerry
