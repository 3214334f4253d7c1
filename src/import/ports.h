// What the importers share in choosing a model's inputs.
#pragma once

#include "dialects/ir.h"

namespace skerry {

/// `declared` with the sizes that the user gave for the input `name`, which must agree with it.
Expected<TensorType> applyShape(StringRef name, TensorType declared,
                                const std::optional<Shape> &given);

} // namespace skerry
