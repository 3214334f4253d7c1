// Runs ops on tensors.
#pragma once

#include "dialects/ir.h"

namespace skerry {

using Tensors = SmallVector<Tensor, 1>;

/// The results of `op` on `operands`, if computing them at compile time is possible and worthwhile.
/// It is not where they are much larger than the operands, as the file would grow by as much.
std::optional<Tensors> fold(Operation *op, ArrayRef<Tensor> operands);

/// Makes MLIR's folder use `fold`.
void registerFolding(DialectRegistry &registry);

} // namespace skerry
