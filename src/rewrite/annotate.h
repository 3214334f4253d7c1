// Sets an attribute on all arguments or results of a function at once.
#pragma once

#include "dialects/ir.h"

namespace skerry {

/// Gives each argument its one of `values` as the attribute `name`, or none for null. Setting them
/// one by one takes quadratic time.
void annotateArguments(FuncOp function, StringRef name, ArrayRef<Attribute> values);
void annotateResults(FuncOp function, StringRef name, ArrayRef<Attribute> values);

} // namespace skerry
