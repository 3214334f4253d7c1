// Emits the `tf` ops that access a collection stored in a tensor of static shape.
#pragma once

#include "dialects/tf/ops.h"

namespace skerry::compat {

inline RankedTensorType indexType(Operation *near) {
  return RankedTensorType::get(1, IntegerType::get(near->getContext(), 32));
}

/// Emits the ops on a buffer: a tensor of static shape whose rows are a collection's elements. An
/// index into it is an int32 vector of length 1.
class BufferBuilder {
public:
  explicit BufferBuilder(Operation *before) : builder(before), location(before->getLoc()) {}

  template <typename Op>
  Value make(Type type, ValueRange operands, ArrayRef<NamedAttribute> attrs = {}) {
    return tf::create<Op>(builder, location, type, operands, attrs).getResult();
  }

  Value constant(const Tensor &tensor);
  Value integers(ArrayRef<int64_t> values);
  Value reshape(Value value, ArrayRef<int64_t> shape);
  Value zeros(RankedTensorType type);
  Value toIndex(Value scalar) { return reshape(scalar, 1); }

  /// The index after or before `index`.
  Value next(Value index);
  Value previous(Value index);

  /// The element at `index`; `getRow` keeps its leading axis of size 1.
  Value get(Value buffer, Value index);
  Value getRow(Value buffer, Value index);
  Value set(Value buffer, Value index, Value element);

  /// The first `count` rows, where `count` is like an index.
  Value takeFront(Value buffer, Value count);

  Value gather(Value buffer, Value indices);
  Value add(Value left, Value right);

  /// `Op` is a TensorScatter op.
  template <typename Op>
  Value scatter(Value buffer, Value indices, Value rows) {
    int64_t count = isRanked(indices) && rankOf(indices) == 1 ? shapeOf(indices)[0] : kDynamicDim;
    return make<Op>(buffer.getType(), {buffer, reshape(indices, {count, 1}), rows},
                    {{"bad_indices_policy", builder.getStringAttr("")}});
  }

  /// A variable that only the ops with its handle can reach.
  Value variable(TensorType type);
  Value read(Value variable);
  void write(Value variable, Value value);

private:
  /// `first`, followed by `rest` for each further axis of `buffer`.
  Value extend(Value first, Value buffer, int64_t rest);

  OpBuilder builder;
  Location location;
};

} // namespace skerry::compat
