// Blocks and nearest-neighbour resizes, as TensorFlow's own pass spells them.
#include "compat/decompose/formulas.h"

namespace skerry::compat {

using namespace tf;

static Term join(SmallVector<Value> parts, Emitter &e) {
  parts.push_back(int64Scalar(0, e));
  return e.make<ConcatV2Op>(parts);
}

/// The `count` elements of `vector`, each as a vector.
static SmallVector<Value> split(Term vector, int64_t count) {
  Type type = RankedTensorType::get(1, getElementTypeOrSelf(vector));
  return vector.emitter->makeAll(SplitOp::spec(), SmallVector<Type>(count, type),
                                 {vector.emitter->integer(0), vector});
}

/// The `count` slices of `value` along `axis`.
static SmallVector<Value> unpack(Term value, int64_t count, int64_t axis = 0) {
  Shape shape(shapeOf(value));
  shape.erase(shape.begin() + axis);
  Builder builder(value.getContext());
  SmallVector<Type> types(count, RankedTensorType::get(shape, getElementTypeOrSelf(value)));
  return SmallVector<Value>(
      declare<UnpackOp>(*value.emitter, types, value,
                        builder.getNamedAttr("axis", builder.getI64IntegerAttr(axis)))
          .getOutput());
}

/// The number of axes that the op cuts into blocks, if the shapes of its operands are static and
/// agree.
static std::optional<int64_t> findBlockRank(TableOp op) {
  if (!llvm::all_of(op->getOperands(), hasStaticShape) || rankOf(op.getOperand(1)) != 1)
    return std::nullopt;
  int64_t count = shapeOf(op.getOperand(1)).front();
  bool agree = count > 0 && count < rankOf(op.getOperand(0)) &&
               shapeOf(op.getOperand(2)) == ArrayRef<int64_t>{count, 2};
  return agree ? std::optional(count) : std::nullopt;
}

static Outcome spaceToBatch(SpaceToBatchNDOp op, Emitter &e) {
  std::optional<int64_t> count = findBlockRank(op);
  if (!count)
    return {};
  Value input = op.getInput();
  int64_t rank = rankOf(input);
  SmallVector<Value> rows(rank - *count + 1, e.constant(Tensor::zeros(DType::I64, {1, 2})));
  rows[1] = e.cast(op.getPaddings(), DType::I64);
  Term paddings = join(rows, e);
  Shape paddedShape(shapeOf(input));
  std::fill_n(paddedShape.begin() + 1, *count, kDynamicDim);
  Term padded =
      e.make<PadOp>(makeTensorType(paddedShape, getElementTypeOrSelf(input)), {input, paddings});

  SmallVector<Value> margins = unpack(paddings, 2, /*axis=*/1);
  SmallVector<Value> sizes =
      split(e.term(margins[0]) + margins[1] + int64Vector(shapeOf(input), e), rank);
  SmallVector<Value> block = split(e.cast(op.getBlockShape(), DType::I64), *count),
                     cut = {sizes[0]};
  Ints order, outer = {0};
  for (int64_t axis = 1; axis <= *count; ++axis) {
    sizes[0] = e.term(sizes[0]) * block[axis - 1];
    sizes[axis] = divide(e.term(sizes[axis]), block[axis - 1]);
    cut.append({sizes[axis], block[axis - 1]});
    outer.push_back(2 * axis - 1);
    order.push_back(2 * axis);
  }
  llvm::append_range(cut, ArrayRef(sizes).drop_front(*count + 1));
  order.append(outer);
  order.append(axesBetween(2 * *count + 1, rank + *count));
  Term blocks =
      e.make<TransposeOp>({e.make<ReshapeOp>({padded, join(cut, e)}), int64Vector(order, e)});
  return e.become<ReshapeOp>({blocks, join(sizes, e)});
}

static Outcome batchToSpace(BatchToSpaceNDOp op, Emitter &e) {
  std::optional<Ints> block = findInts(op.getBlockShape()), crops = findInts(op.getCrops());
  std::optional<int64_t> count = findBlockRank(op),
                         area = block ? checkedElementCount(*block) : std::nullopt;
  if (!block || !crops || !count || !area || area == 0)
    return {};
  Shape whole(shapeOf(op.getInput())), cut = *block;
  whole[0] /= *area;
  cut.append(whole);
  Ints order = {*count}, begin(whole.size()), sizes = whole;
  for (int64_t axis = 1; axis <= *count; ++axis) {
    order.append({*count + axis, axis - 1});
    whole[axis] *= (*block)[axis - 1];
    begin[axis] = (*crops)[2 * axis - 2];
    sizes[axis] = whole[axis] - begin[axis] - (*crops)[2 * axis - 1];
  }
  order.append(axesBetween(2 * *count + 1, std::ssize(cut)));
  Term blocks = e.make<TransposeOp>({reshapeTo(e.term(op.getInput()), cut), int64Vector(order, e)});
  return e.become<SliceOp>(
      {reshapeTo(blocks, whole), int64Vector(begin, e), int64Vector(sizes, e)});
}

/// For each of `count` pixels along an axis that had `size`, the position of the one that it
/// copies.
static Term nearestPositions(Value size, Value count, Emitter &e) {
  Term from = e.cast(size, DType::F32), to = e.cast(count, DType::F32), scale = divide(from, to);
  return e.cast(e.make<RangeOp>({scalarLike(0, to), to, scalarLike(1, to)}) * scale, DType::I32);
}

/// One gather from the image as a list of pixels.
static Outcome resizeNearest(ResizeNearestNeighborOp op, Emitter &e) {
  Value image = op.getImages();
  if (op.getAlignCorners() || op.getHalfPixelCenters() || !hasRank(image, 4) ||
      !hasRank(op.getSize(), 1))
    return {};
  SmallVector<Value> sizes = unpack(e.cast(e.make<ShapeOp>(DType::I64, image), DType::I32), 4);
  Value batch = sizes[0], height = sizes[1], width = sizes[2], channels = sizes[3];
  Term area = e.term(height) * width;
  SmallVector<Value> target = unpack(e.term(op.getSize()), 2);
  Term targetArea = e.term(target[0]) * target[1];
  Term shape = e.vector({batch, target[0], target[1], channels});

  auto reshape = [&](Value value, ArrayRef<Value> to) {
    return e.make<ReshapeOp>({value, e.vector(to)});
  };
  Term rows = reshape(nearestPositions(height, target[0], e), {target[0], e.integer(1)}) * width;
  Term columns = reshape(nearestPositions(width, target[1], e), {e.integer(1), target[1]});
  Term positions = e.make<ReshapeOp>({rows + columns, reshapeTo(targetArea, 1)});
  return e.become<ReshapeOp>(
      {e.gather(reshape(image, {batch, area, channels}), positions, 1), shape});
}

void addImageFormulas(RuleSet &rules) {
  rules.add(spaceToBatch);
  rules.add(batchToSpace);
  rules.add(resizeNearest);
}

} // namespace skerry::compat
