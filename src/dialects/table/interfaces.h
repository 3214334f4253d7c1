// The MLIR interfaces that an op has by its traits.
#pragma once

#include "dialects/table/op_spec.h"

namespace skerry {

void addInterfaces(const OpSpec &spec, mlir::detail::InterfaceMap &interfaces);

} // namespace skerry
