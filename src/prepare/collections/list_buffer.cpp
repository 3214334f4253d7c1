#include "prepare/collections/list_buffer.h"

namespace skerry::prepare {

using namespace tf;

/// `value` with `filler` added at the end of each axis that is shorter than its entry in `sizes`.
/// A null entry leaves the axis alone.
static Value padTo(Value value, ArrayRef<Value> sizes, double filler, Emitter &e) {
  SmallVector<Value> pads;
  for (int64_t axis = 0; axis < rankOf(value); ++axis) {
    bool grows = axis < std::ssize(sizes) && sizes[axis];
    pads.append(
        {e.integer(0),
         grows ? apply<MaximumOp>(e.term(sizes[axis]) - e.size(value, axis), 0.0) : e.integer(0)});
  }
  Value paddings = e.reshape(e.vector(pads), Ints{-1, 2});
  return findUniform(paddings) == 0
             ? value
             : e.make<PadV2Op>({value, paddings, e.number(filler, dtypeOf(value))});
}

/// `rows` rows that each hold `sizes`.
static Value repeatSizes(ArrayRef<Value> sizes, Value rows, Emitter &e) {
  return e.make<BroadcastToOp>({e.vector(sizes), e.vector({rows, e.integer(std::ssize(sizes))})});
}

ListBuffer ListBuffer::create(Value length, ArrayRef<Value> sizes, DType dtype, bool isRagged,
                              Emitter &e) {
  SmallVector<Value> shape = {length};
  llvm::append_range(shape, sizes);
  return {e.make<FillOp>({e.vector(shape), e.constant(Tensor::zeros(dtype, {}))}),
          e.make<FillOp>({e.vector({length, e.integer(std::ssize(sizes))}), e.integer(-1)}),
          isRagged};
}

ListBuffer ListBuffer::of(Value tensor, bool isRagged, Emitter &e) {
  return {tensor, repeatSizes(e.sizes(tensor, 1), e.size(tensor, 0), e), isRagged};
}

ListBuffer ListBuffer::split(Value tensor, Value lengths, Emitter &e) {
  Term counts = e.cast(lengths, DType::I32), column = e.expandDims(counts, 1),
       rows = e.size(tensor, 0);
  Term steps = e.range(e.make<MaxOp>({e.concat({counts, e.integers(0)}, 0), e.integer(0)}));
  Term starts = e.make<CumsumOp>({column, e.integer(0)}, {{"exclusive", true}});
  Term buffer = e.gather(padTo(tensor, rows + 1.0, 0, e),
                         e.select(apply<LessOp>(steps, column), starts + steps, rows));
  Value others = repeatSizes(e.sizes(tensor, 1), e.size(counts, 0), e);
  return {buffer, e.concat({column, others}, 1), true};
}

ListBuffer ListBuffer::add(const ListBuffer &other, Emitter &e) const {
  return {e.term(makeRoom(e.sizes(other.buffer, 1), e).buffer) +
              other.makeRoom(e.sizes(buffer, 1), e).buffer,
          isRagged ? apply<MaximumOp>(e.term(extents), other.extents) : extents, isRagged};
}

/// For each axis, the largest size of an element, or -1 if none is set. The buffer may have grown
/// for an element that is no longer there.
static Term findLargestExtents(Value extents, Emitter &e) {
  // The added row is for an empty list.
  return e.make<MaxOp>(
      {e.make<PadV2Op>({extents, e.paddings({0, 1, 0, 0}), e.integer(-1)}), e.integer(0)});
}

Value ListBuffer::get(Value index, Value unsetShape, Emitter &e) const {
  Value element = e.make<GatherOp>({buffer, index});
  if (!isRagged || elementRank() == 0)
    return element;
  auto fillIn = [&](Term sizes, Value others) {
    return e.select(apply<LessOp>(sizes, 0.0), others, sizes);
  };
  Term sizes = e.gather(extents, index);
  if (unsetShape)
    sizes = fillIn(sizes, e.cast(unsetShape, DType::I32));
  // A size that is still -1 takes all.
  return e.make<SliceOp>(
      {element, e.integers(Ints(elementRank(), 0)), fillIn(sizes, findLargestExtents(extents, e))});
}

ListBuffer ListBuffer::gather(Value indices, Emitter &e) const {
  return {e.gather(buffer, indices), isRagged ? e.gather(extents, indices) : extents, isRagged};
}

Value ListBuffer::stack(ArrayRef<int64_t> known, Emitter &e) const {
  if (!isRagged || elementRank() == 0)
    return buffer;
  Term largest = findLargestExtents(extents, e);
  SmallVector<Value> sizes = {e.integer(-1)};
  for (int64_t axis = 0; axis < elementRank(); ++axis) {
    bool isKnown = axis < std::ssize(known) && known[axis] != kDynamicDim;
    sizes.push_back(isKnown ? e.integer(known[axis]) : e.gather(largest, e.integer(axis)));
  }
  return e.make<SliceOp>({buffer, e.integers(Ints(rankOf(buffer), 0)), e.vector(sizes)});
}

ListBuffer ListBuffer::makeRoom(ArrayRef<Value> sizes, Emitter &e) const {
  SmallVector<Value> wanted = {Value()};
  for (auto [size, current] : llvm::zip(sizes, shapeOf(buffer).drop_front()))
    wanted.push_back(current == kDynamicDim || findInt(size) != current ? size : Value());
  return {isRagged ? padTo(buffer, wanted, 0, e) : buffer, extents, isRagged};
}

ListBuffer ListBuffer::set(Value index, Value element, Emitter &e) const {
  auto setRow = [&](Value rows, Value row) -> Value {
    SmallVector<Value> corner(rankOf(rows), e.integer(0));
    corner.front() = index;
    return e.make<XlaDynamicUpdateSliceOp>({rows, e.expandDims(row, 0), e.vector(corner)});
  };
  Value roomy = makeRoom(e.sizes(element), e).buffer;
  return {setRow(roomy, element), isRagged ? setRow(extents, e.shape(element)) : extents, isRagged};
}

ListBuffer ListBuffer::scatter(Value indices, Value rows, Emitter &e) const {
  Value roomy = makeRoom(e.sizes(rows, 1), e).buffer, places = e.expandDims(indices, 1);
  SmallVector<Value> full = e.sizes(roomy);
  full.front() = Value();
  auto update = [&](Value target, Value updates) -> Value {
    return e.make<TensorScatterUpdateOp>({target, places, updates});
  };
  return {update(roomy, isRagged ? padTo(rows, full, 0, e) : rows),
          isRagged ? update(extents, of(rows, true, e).extents) : extents, isRagged};
}

ListBuffer ListBuffer::grow(Value length, Emitter &e) const {
  return {padTo(buffer, length, 0, e), isRagged ? padTo(extents, length, -1, e) : extents,
          isRagged};
}

ListBuffer ListBuffer::truncate(Value length, Emitter &e) const {
  auto take = [&](Value rows) -> Value {
    SmallVector<Value> sizes(rankOf(rows), e.integer(-1));
    sizes.front() = length;
    return e.make<SliceOp>({rows, e.integers(Ints(rankOf(rows), 0)), e.vector(sizes)});
  };
  return {take(buffer), isRagged ? take(extents) : extents, isRagged};
}

ListBuffer ListBuffer::withLeadingSizes(Value sizes, Emitter &e) const {
  Value given = e.cast(e.reshape(sizes, Ints{-1}), DType::I32), length = e.size(buffer, 0);
  Value most = e.make<MaxOp>({e.concat({given, e.integers(0)}, 0), e.integer(0)});
  Term each = e.make<SliceOp>({padTo(given, length, -1, e), e.integers(0), e.vector(length)});
  Term isMissing = apply<LogicalAndOp>(apply<LessOp>(e.term(extents), 0.0),
                                       apply<EqualOp>(e.range(e.integer(elementRank())), 0.0));
  return {makeRoom(most, e).buffer, e.select(isMissing, e.expandDims(each, 1), extents), isRagged};
}

std::pair<Value, Value> ListBuffer::concatenate(ArrayRef<int64_t> known, Emitter &e) const {
  Value stacked = stack(known, e);
  SmallVector<Value> sizes = e.sizes(stacked, 2);
  sizes.insert(sizes.begin(), e.size(stacked, {0, 1}));
  Value joined = e.reshape(stacked, sizes);
  Term most = e.size(stacked, 1), lengths = e.make<FillOp>({e.vector(e.size(stacked, 0)), most});
  if (isRagged) {
    Term stored = e.gather(extents, e.integer(0), 1);
    lengths = e.select(apply<LessOp>(stored, 0.0), most, stored);
    Term isUsed = apply<LessOp>(e.range(most), e.expandDims(lengths, 1));
    joined = e.make<GatherNdOp>({joined, e.make<WhereOp>(e.reshape(isUsed, Ints{-1}))});
  }
  return {joined, e.cast(lengths, DType::I64)};
}

} // namespace skerry::prepare
