// The `tfl` dialect: TensorFlow Lite's operators, as the tables in ops/ list them.
#pragma once

#include "dialects/table/table_op.h"
#include "dialects/tf_type/constants.h"

#include "dialects/tfl/dialect.h.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/tfl/types.h.inc"

#define GET_ATTRDEF_CLASSES
#include "dialects/tfl/attrs.h.inc"

namespace skerry::tfl {

#include "dialects/tfl/ops.h.inc"

inline bool isTflOp(Operation *op) { return isa_and_present<TflDialect>(op->getDialect()); }

Value createConstant(OpBuilder &builder, Location location, const Tensor &value);

/// Whether an optional operand is left out.
inline bool isOmitted(Value operand) { return isa<NoneType>(operand.getType()); }

} // namespace skerry::tfl
