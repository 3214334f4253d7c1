// Tensors as attributes, and back.
#pragma once

#include "dialects/tf_type/types.h"

namespace skerry {

/// Marks a `tfl` constant that is only the first value of a recurrent op's state.
constexpr llvm::StringLiteral kIsVariable = "tfl.is_variable";

TensorType typeOf(MLIRContext *context, const Tensor &tensor);

/// A small tensor becomes an ordinary dense attribute, and a large one a `WeightsAttr`.
ElementsAttr toAttribute(MLIRContext *context, const Tensor &tensor);

/// A view of the elements of any of the IR's constant attributes; nothing for other attributes.
std::optional<Tensor> toTensor(Attribute attr);

/// The value of `value`, if a constant op of any dialect defines it.
std::optional<Tensor> findConstant(Value value);
bool isConstant(Value value);

/// The elements of a constant of integers.
std::optional<Ints> findInts(Value value);

/// The one element of a constant of integers.
std::optional<int64_t> findInt(Value value);

/// The number that all elements of a constant equal. Does not look into large weights.
std::optional<double> findUniform(Value value);
std::optional<double> findUniform(const std::optional<Tensor> &constant);

/// Copies the weights under `root` into dense attributes, so that they print like any constant.
void embedWeights(Operation *root);

} // namespace skerry
