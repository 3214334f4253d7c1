// Creates the integer `tf.Const` ops that the bridge's passes need.
#pragma once

#include "dialects/tf/ops.h"

namespace skerry::xla {

/// A constant of `shape` whose elements are `values`, as `Element`s.
template <typename Element>
Value createInts(OpBuilder &builder, Location location, ArrayRef<int64_t> shape,
                 ArrayRef<int64_t> values) {
  auto type = RankedTensorType::get(shape, builder.getIntegerType(8 * sizeof(Element)));
  return tf::createConstant(
      builder, location,
      DenseElementsAttr::get(type, ArrayRef<Element>(llvm::to_vector_of<Element>(values))));
}

} // namespace skerry::xla
