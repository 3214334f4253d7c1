// Finds the functions of a module that are its signatures.
#pragma once

#include "dialects/ir.h"

namespace skerry {

/// The functions that a user can call.
std::vector<FuncOp> findSignatures(ModuleOp module);

} // namespace skerry
