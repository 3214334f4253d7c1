#include "compat/collections/buffer_builder.h"

#include "backends/xla/resources/accesses.h"
#include "dialects/tf/runtime_ops.h"
#include "dialects/tf_type/constants.h"

namespace skerry::compat {

using namespace tf;

static Type withShape(Value value, ArrayRef<int64_t> shape) {
  return RankedTensorType::get(shape, getElementTypeOrSelf(value));
}

static Shape withRows(Value buffer, int64_t rows) {
  Shape shape(shapeOf(buffer));
  shape.front() = rows;
  return shape;
}

Value BufferBuilder::constant(const Tensor &tensor) {
  return createConstant(builder, location, toAttribute(builder.getContext(), tensor));
}

Value BufferBuilder::integers(ArrayRef<int64_t> values) {
  return constant(Tensor::generate<int32_t>(std::ssize(values), [&](int64_t i) {
    return static_cast<int32_t>(std::max<int64_t>(values[i], -1));
  }));
}

Value BufferBuilder::reshape(Value value, ArrayRef<int64_t> shape) {
  return make<ReshapeOp>(withShape(value, shape), {value, integers(shape)});
}

Value BufferBuilder::zeros(RankedTensorType type) {
  Value zero = constant(Tensor::scalar(0));
  if (toDType(type) != DType::I32)
    zero = make<CastOp>(RankedTensorType::get({}, type.getElementType()), zero);
  return make<BroadcastToOp>(type, {zero, integers(type.getShape())});
}

Value BufferBuilder::next(Value index) { return add(index, integers(1)); }

Value BufferBuilder::previous(Value index) {
  return make<SubOp>(index.getType(), {index, integers(1)});
}

Value BufferBuilder::extend(Value first, Value buffer, int64_t rest) {
  int64_t rank = rankOf(buffer);
  if (rank == 1)
    return first;
  return make<ConcatV2Op>(withShape(first, rank),
                          {first, integers(Ints(rank - 1, rest)), constant(Tensor::scalar(0))});
}

Value BufferBuilder::getRow(Value buffer, Value index) {
  Value sizes = integers(withRows(buffer, 1));
  return make<SliceOp>(withShape(buffer, withRows(buffer, 1)),
                       {buffer, extend(index, buffer, 0), sizes});
}

Value BufferBuilder::get(Value buffer, Value index) {
  return reshape(getRow(buffer, index), shapeOf(buffer).drop_front());
}

Value BufferBuilder::set(Value buffer, Value index, Value element) {
  if (findShape(element) != withRows(buffer, 1))
    element = reshape(element, withRows(buffer, 1));
  return make<XlaDynamicUpdateSliceOp>(buffer.getType(),
                                       {buffer, element, extend(index, buffer, 0)});
}

Value BufferBuilder::takeFront(Value buffer, Value count) {
  return make<SliceOp>(withShape(buffer, withRows(buffer, kDynamicDim)),
                       {buffer, integers(Ints(rankOf(buffer), 0)), extend(count, buffer, -1)});
}

Value BufferBuilder::gather(Value buffer, Value indices) {
  Shape shape = withRows(buffer, isRanked(indices) && rankOf(indices) == 1 ? shapeOf(indices)[0]
                                                                           : kDynamicDim);
  if (isConstant(indices) && isIota(indices) && shape.front() <= shapeOf(buffer).front())
    return make<SliceOp>(withShape(buffer, shape),
                         {buffer, integers(Ints(shape.size(), 0)), integers(shape)});
  return make<GatherV2Op>(withShape(buffer, shape), {buffer, indices, constant(Tensor::scalar(0))});
}

Value BufferBuilder::add(Value left, Value right) {
  return dtypeOf(left) == DType::Bool ? make<LogicalOrOp>(left.getType(), {left, right})
                                      : make<AddV2Op>(left.getType(), {left, right});
}

Value BufferBuilder::variable(TensorType type) {
  return make<MlirLocalVarOp>(makeResourceType(type), {});
}

Value BufferBuilder::read(Value variable) {
  return xla::createRead(builder, location, variable, getContentsType(variable));
}

void BufferBuilder::write(Value variable, Value value) {
  xla::createWrite(builder, location, variable, value);
}

} // namespace skerry::compat
