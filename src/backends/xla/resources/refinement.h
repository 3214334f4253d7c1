// Refines and joins tensor types, which are ordered by how precise they are.
#pragma once

#include "dialects/ir.h"

namespace skerry::xla {

/// `type`, with whatever more `other` knows about the shape of the same value and of what a handle
/// holds. The element type stays.
Type mergeTypes(Type type, Type other);

/// The most that holds for a value of any of `types`; null if there are none, or they differ in
/// their element types.
Type findCommonType(TypeRange types);

/// The type of `handle`, but holding `contents`.
Type withContents(Type handle, Type contents);

} // namespace skerry::xla
