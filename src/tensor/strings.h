// String tensors that own their text.
#pragma once

#include "tensor/tensor.h"

#include <string>
#include <vector>

namespace skerry {

/// A tensor that keeps its strings alive. Tensors that kernels make of it do not.
Tensor makeStrings(ArrayRef<int64_t> shape, std::vector<std::string> strings);

/// `tensor`, with a copy of its strings if it has any.
Tensor ownStrings(const Tensor &tensor);

} // namespace skerry
