// Inserts a `tf.Cast` where a value does not have the type that is needed.
#pragma once

#include "dialects/tf/ops.h"

namespace skerry {

/// `value`, through a `tf.Cast` if it has another type.
inline Value castTo(Type type, Value value, OpBuilder &builder, LocationAttr location = {}) {
  if (value.getType() == type)
    return value;
  return tf::create<tf::CastOp>(builder, location ? Location(location) : value.getLoc(), type,
                                value, {{"Truncate", builder.getBoolAttr(false)}})
      .getResult();
}

inline SmallVector<Value> castTo(OpBuilder &builder, Location location, ValueRange values,
                                 TypeRange types) {
  SmallVector<Value> results;
  for (auto [value, type] : llvm::zip(values, types))
    results.push_back(castTo(type, value, builder, location));
  return results;
}

} // namespace skerry
