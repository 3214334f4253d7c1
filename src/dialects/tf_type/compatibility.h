// How TensorFlow's types relate to each other.
#pragma once

#include "dialects/tf_type/types.h"

namespace skerry {

/// What a resource or variant type, or a tensor of them, says that it holds.
ArrayRef<TensorType> getSubtypes(Type type);

/// The resource or variant tensor `type`, holding `subtypes`.
TensorType withSubtypes(Type type, ArrayRef<TensorType> subtypes);

inline bool isRefType(Type type) { return isa<tf_type::RefType>(getElementTypeOrSelf(type)); }

/// Whether one value can have both types: they differ only in how much they say.
bool areCastCompatible(Type left, Type right);
bool areCastCompatible(TypeRange left, TypeRange right);

} // namespace skerry
