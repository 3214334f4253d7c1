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
    return isRanked(image) && rankOf(image) == 4
               ? checkedElementCount(shapeOf(image).slice(1, 2)).value_or(0)
               : 0;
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

void addResamplingRules(Rules &rules) {
  rules.add(poolFirst);
  rules.add(resizeLast);
}

} // namespace skerry::optimize
