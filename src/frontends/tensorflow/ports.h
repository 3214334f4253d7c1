// What the importers share in choosing a model's inputs.
#pragma once

#include "dialects/ir.h"
#include "frontends/selection.h"

namespace skerry {

/// `declared` with the sizes that the user gave for the input `name`, which must agree with it.
Expected<TensorType> applyShape(StringRef name, TensorType declared,
                                const std::optional<Shape> &given);

/// Replaces an argument of `function` by a constant.
void pinInput(FuncOp function, unsigned index, const Tensor &value);

/// Pins those inputs of the signature `function` for which `inputs` have a constant.
Error pinInputs(FuncOp function, ArrayRef<InputChoice> inputs);

} // namespace skerry
