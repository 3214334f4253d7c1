// A 1x1 convolution mixes channels, and a pool or a resize mixes pixels, so they commute. The
// convolution goes where the image is smaller.
#include "backends/tflite/optimize/optimizations.h"
#include "backends/tflite/optimize/sliding.h"

namespace skerry::optimize {

using namespace tfl;

/// Whether `op` applies one matrix to the channels of each pixel.
static bool isPerPixel(Conv2DOp op) {
  std::optional<Sliding> sliding = Sliding::of(op);
  return sliding && sliding->isPointwise() && !sliding->hasStrides();
}

/// Whether `small` has half the pixels of `large` at most, and each of them takes enough products
/// in `layer` to pay for resampling more channels.
static bool isCheaperOn(Value small, Value large, Conv2DOp layer) {
  constexpr int64_t kLeastChannels = 16;
  auto pixels = [](Value image) {
    return hasRank(image, 4) ? checkedElementCount(shapeOf(image).slice(1, 2)).value_or(0) : 0;
  };
  int64_t inputs = shapeOf(layer.getInput()).back(), outputs = shapeOf(layer.getResult()).back();
  return pixels(small) > 0 && 2 * pixels(small) <= pixels(large) &&
         std::min(inputs, outputs) >= kLeastChannels;
}

/// A copy of `op` on `input`, whose result has the size of `image` and the channels of `channels`.
static Value remakeOn(TableOp op, Value input, Value image, Value channels, StringRef activation,
                      Emitter &e) {
  Shape shape(shapeOf(image));
  shape.back() = shapeOf(channels).back();
  SmallVector<Value> operands = op->getOperands();
  operands.front() = input;
  SmallVector<Attr> attrs;
  if (op.getSpec().findAttr(kActivation))
    attrs.push_back({kActivation, activation});
  return e.makeAll(op.getSpec(), withShape(input, shape), operands, attrs, op).front();
}

/// The bias stays right, since a pool leaves its padding out of the average.
static Outcome poolFirst(AveragePool2DOp op, Emitter &e) {
  auto layer = findPlainProducer<Conv2DOp>(op.getInput());
  if (!layer || !isPerPixel(layer) || !isCheaperOn(op.getResult(), op.getInput(), layer))
    return {};
  Value pooled = remakeOn(op, layer.getInput(), op.getResult(), layer.getInput(), "NONE", e);
  return remakeOn(layer, pooled, op.getResult(), op.getResult(), activationOf(op), e);
}

/// An activation may come before a resize that only repeats pixels, but not one that blends them.
static Outcome resizeLast(Conv2DOp op, Emitter &e) {
  auto resize = findSoleProducer<TableOp>(op.getInput());
  if (!isa_and_present<ResizeNearestNeighborOp, ResizeBilinearOp>(resize.getOperation()) ||
      (isa<ResizeBilinearOp>(resize.getOperation()) && activationOf(op) != "NONE"))
    return {};
  Value small = resize.getOperand(0);
  if (!isPerPixel(op) || !isCheaperOn(small, op.getInput(), op))
    return {};
  Value mixed = remakeOn(op, small, small, op.getResult(), activationOf(op), e);
  return remakeOn(resize, mixed, op.getResult(), op.getResult(), "NONE", e);
}

/// The image whose pixels `op` repeats along the height or the width, by TILE or by GATHER; or
/// null.
static Value findRepeatedImage(TableOp op) {
  Value image = op.getOperand(0), result = op.getResult();
  auto tile = findSoleProducer<TileOp>(image);
  if (isa<ReshapeOp>(op.getOperation())) {
    auto reshape = tile ? tile.getOperand(0).getDefiningOp<ReshapeOp>() : ReshapeOp();
    image = reshape ? reshape.getInput() : nullptr;
  }
  if (!image || !hasRank(image, 4) || !hasRank(result, 4) || !isStatic(shapeOf(image).drop_front()))
    return nullptr;
  int64_t axis = shapeOf(image)[1] != shapeOf(result)[1] ? 1 : 2, size = shapeOf(image)[axis];
  int64_t factor = size > 0 ? shapeOf(result)[axis] / size : 0;
  Shape wanted(shapeOf(image)), split = wanted;
  wanted[axis] *= std::max<int64_t>(factor, 0);
  split.insert(split.begin() + axis + 1, 1);
  // The kernel finds its pixels in float, which is exact for these factors.
  if (factor < 2 || !llvm::isPowerOf2_64(factor) || ArrayRef(wanted) != shapeOf(result))
    return nullptr;
  if (auto gather = dyn_cast<GatherOp>(op.getOperation())) {
    Ints indices(llvm::map_range(llvm::seq(size * factor), [&](int64_t i) { return i / factor; }));
    return gather.getAxis() == axis && gather.getBatchDims() == 0 &&
                   findInts(op.getOperand(1)) == indices
               ? image
               : nullptr;
  }
  Ints multiples(5, 1);
  multiples[axis + 1] = factor;
  return findShape(tile.getOperand(0)) == split && findInts(tile.getOperand(1)) == multiples
             ? image
             : nullptr;
}

/// Keras and JAX enlarge an image one axis at a time.
static Outcome repeatPixels(TableOp op, Emitter &e) {
  Value image = findRepeatedImage(op);
  if (!image || !isFloat32(image))
    return {};
  auto earlier = findSoleProducer<ResizeNearestNeighborOp>(image);
  auto isRepeat = [&](int64_t axis) {
    int64_t from = shapeOf(earlier.getOperand(0))[axis], to = shapeOf(image)[axis];
    return from > 0 && to % from == 0 && llvm::isPowerOf2_64(to / from);
  };
  if (earlier && !earlier.getAlignCorners() && hasRank(earlier.getOperand(0), 4) && isRepeat(1) &&
      isRepeat(2))
    image = earlier.getOperand(0);
  return e.become<ResizeNearestNeighborOp>(
      {image, e.integers(shapeOf(op.getResult()).slice(1, 2))},
      {{"align_corners", false}, {"half_pixel_centers", false}});
}

void addResamplingRules(Rules &rules) {
  rules.add<ReshapeOp, GatherOp>(repeatPixels);
  rules.add(poolFirst);
  rules.add(resizeLast);
}

} // namespace skerry::optimize
