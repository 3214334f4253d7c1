// The `tf_type` dialect, and how element types and shapes map to MLIR's types.
#pragma once

#include "dialects/ir.h"

#include <deque>
#include <mutex>

#include "dialects/tf_type/dialect.h.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/tf_type/types.h.inc"
#define GET_ATTRDEF_CLASSES
#include "dialects/tf_type/attrs.h.inc"

namespace skerry {

Type toElementType(MLIRContext *context, DType dtype);

/// The element type of `type`, or `type` itself, seen through references. A `!quant.uniform` is
/// `qint8` or its like.
std::optional<DType> toDType(Type type);

/// The element type of a value that is known to have one of TensorFlow's.
DType dtypeOf(Value value);

/// An unranked tensor type if there is no `shape`.
TensorType makeTensorType(const std::optional<Shape> &shape, Type elementType);

/// The shape in the type of `value`, with `kDynamicDim` for dynamic dimensions.
std::optional<Shape> findShape(Value value);

/// These are for values that are known to be ranked.
ArrayRef<int64_t> shapeOf(Value value);
inline int64_t rankOf(Value value) { return std::ssize(shapeOf(value)); }

inline bool isRanked(Value value) { return isa<RankedTensorType>(value.getType()); }
inline bool isStatic(ArrayRef<int64_t> shape) { return !llvm::is_contained(shape, kDynamicDim); }

/// `type`, with whatever more `other` knows about the shape of the same value.
Type refineType(Type type, Type other);

/// The type of a handle to a variable of type `contents`.
TensorType makeResourceType(TensorType contents);

/// The type of a list whose elements have the element type `element`, and any shape.
TensorType makeListType(Type element);

/// What the resource or variant `handle` says that it holds, or null.
TensorType getContentsType(Value handle);

/// "float32[?,224,224,3]".
std::string describeType(Type type);

} // namespace skerry
