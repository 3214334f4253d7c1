// Runs ops on tensors.
#pragma once

#include "dialects/ir.h"

namespace skerry {

using Tensors = SmallVector<Tensor, 1>;

/// The results of `op` on `operands`, if computing them at compile time is possible and worthwhile.
/// It is not where they are much larger than the operands, as the file would grow by as much.
std::optional<Tensors> fold(Operation *op, ArrayRef<Tensor> operands);

/// The results of an op that has no effects; nothing if no kernel takes it. Quantized values are
/// their stored integers. A recurrent `tfl` op gives its new states after its results.
Expected<std::optional<Tensors>> evaluate(Operation *op, ArrayRef<Tensor> operands);

/// The element type of the tensors that stand for `value` at run time.
DType storedTypeOf(Value value);

/// The float32 numbers that `stored` stands for if `value` has a `!quant.uniform` type, and
/// otherwise `stored` itself.
Expected<Tensor> decode(Value value, const Tensor &stored);

/// The other way.
Expected<Tensor> encode(Value value, const Tensor &real);

/// Makes MLIR's folder use `fold`.
void registerFolding(DialectRegistry &registry);

} // namespace skerry
