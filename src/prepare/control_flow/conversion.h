// What the conversions between the forms of control flow have in common.
#pragma once

#include "dialects/ir.h"
#include "rewrite/cast.h"

namespace skerry::prepare {

/// Whether `condition` is true by TensorFlow's rules, as a scalar tensor.
Value createToBool(OpBuilder &builder, Location location, Value condition);

/// The same, but a scalar bool stays as it is.
Value toScalarBool(OpBuilder &builder, Location location, Value condition);

/// The attributes of `op` that say where and how it runs, which hold for any form of it.
SmallVector<NamedAttribute> getExecutionAttrs(Operation *op);

} // namespace skerry::prepare
