#include "backends/xla/runtime/tiles.h"

#include "backends/xla/runtime/constants.h"

namespace skerry::xla {

using namespace tf;

/// `type` with the size of `axis` changed, if that is known.
static Type resize(Type type, size_t axis, function_ref<int64_t(int64_t)> change) {
  auto ranked = dyn_cast<RankedTensorType>(type);
  if (!ranked || ranked.isDynamicDim(axis))
    return type;
  Shape shape(ranked.getShape());
  shape[axis] = change(shape[axis]);
  return ranked.clone(shape);
}

static Type divide(Type type, size_t axis, int64_t count) {
  return resize(type, axis, [&](int64_t size) { return llvm::divideCeilSigned(size, count); });
}

static Type multiply(Type type, size_t axis, int64_t count) {
  return resize(type, axis, [&](int64_t size) { return size * count; });
}

/// The axes that are cut, each with its number of tiles.
static SmallVector<std::pair<int64_t, int64_t>> cutsOf(const Sharding &sharding) {
  SmallVector<std::pair<int64_t, int64_t>> cuts;
  for (auto [axis, count] : llvm::enumerate(sharding.tiles))
    if (count > 1)
      cuts.emplace_back(axis, count);
  return cuts;
}

bool canTile(Type type, const Sharding &sharding) {
  auto ranked = dyn_cast<RankedTensorType>(type);
  auto cuts = cutsOf(sharding);
  return !ranked || cuts.empty() || cuts.back().first < ranked.getRank();
}

Type tileType(Type type, const Sharding &sharding) {
  for (auto [axis, count] : cutsOf(sharding))
    type = divide(type, axis, count);
  return type;
}

static Value padToWholeTiles(OpBuilder &builder, Location location, Value whole,
                             const Sharding &sharding) {
  Type padded = tileType(whole.getType(), sharding);
  for (auto [axis, count] : cutsOf(sharding))
    padded = multiply(padded, axis, count);
  if (padded == whole.getType())
    return whole;
  Ints paddings;
  for (auto [from, to] : llvm::zip(shapeOf(whole), cast<ShapedType>(padded).getShape()))
    paddings.append({0, to - from});
  Value amounts = createInts<int64_t>(builder, location, {rankOf(whole), 2}, paddings);
  return create<PadOp>(builder, location, padded, {whole, amounts}).getResult();
}

SmallVector<Value> splitIntoTiles(OpBuilder &builder, Location location, Value whole,
                                  const Sharding &sharding) {
  Operation *before = &*std::prev(builder.getInsertionPoint());
  SmallVector<Value> tiles = {padToWholeTiles(builder, location, whole, sharding)};
  for (auto [axis, count] : cutsOf(sharding)) {
    SmallVector<Value> finer;
    for (Value tile : tiles) {
      SmallVector<Type> types(count, divide(tile.getType(), axis, count));
      Value dimension = createInts<int32_t>(builder, location, {}, axis);
      llvm::append_range(
          finer, create<SplitOp>(builder, location, types, {dimension, tile})->getResults());
    }
    tiles = finer;
  }
  if (Operation *source = whole.getDefiningOp(); source && source->hasAttr(kBroadcastMarker))
    for (Operation &op :
         llvm::make_range(std::next(before->getIterator()), builder.getInsertionPoint()))
      op.setAttr(kBroadcastMarker, builder.getBoolAttr(true));
  return tiles;
}

Value joinTiles(OpBuilder &builder, Location location, SmallVector<Value> tiles, Type type,
                const Sharding &sharding) {
  auto cuts = cutsOf(sharding);
  for (auto [axis, count] : llvm::reverse(cuts)) {
    SmallVector<Value> coarser;
    for (ArrayRef<Value> rest = tiles; !rest.empty(); rest = rest.drop_front(count)) {
      SmallVector<Value> operands = {createInts<int32_t>(builder, location, {}, axis)};
      llvm::append_range(operands, rest.take_front(count));
      Type joined = multiply(rest.front().getType(), axis, count);
      coarser.push_back(create<ConcatOp>(builder, location, joined, operands).getResult());
    }
    tiles = coarser;
  }
  Value whole = tiles.front();
  if (whole.getType() == type)
    return whole;
  Ints sizes(cast<ShapedType>(type).getShape());
  llvm::replace(sizes, kDynamicDim, int64_t{-1});
  Value begin = createInts<int64_t>(builder, location, rankOf(whole), Ints(sizes.size(), 0));
  Value size = createInts<int64_t>(builder, location, rankOf(whole), sizes);
  return create<SliceOp>(builder, location, type, {whole, begin, size}).getResult();
}

} // namespace skerry::xla
