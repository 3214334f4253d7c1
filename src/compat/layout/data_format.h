// What the passes on the layout of images share.
#pragma once

#include "rewrite/terms.h"

namespace skerry::compat {

/// The order of axes that takes an image from the format `from` to `to`; nothing unless one is NHWC
/// and the other NCHW.
std::optional<Ints> findAxisOrder(StringRef from, StringRef to);

/// Transposes `value` by `order`, which the constant `operand` holds.
Value createTranspose(OpBuilder &builder, Value value, Value operand, ArrayRef<int64_t> order);

/// Makes the first result of `op` one that gives what its users had once transposed by `order`,
/// and transposes it for them.
void transposeResult(Operation *op, Value operand, ArrayRef<int64_t> order);

/// Sets the data format of `op`, and reorders those of its attributes that go by axis. Fails if
/// they do not have one entry for each.
LogicalResult changeDataFormat(TableOp op, StringRef format, ArrayRef<int64_t> order);

} // namespace skerry::compat
