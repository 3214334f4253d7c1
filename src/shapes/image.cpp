// Shape rules for ops on images: pooling, resizing, patches, colors and non-maximum suppression.
#include "shapes/rules.h"
#include "shapes/window.h"

namespace skerry::shapes {

using namespace tf;

static Inferred pool(TableOp op, Operands &in) {
  return SKERRY_TRY(SKERRY_TRY(Window::ofAnyAxes(op)).slideOver(in.shape(op.getOperand(0))));
}

static Inferred resize(TableOp op, Operands &in) {
  const Dims &image = in.shape(op.getOperand(0));
  Dims size = SKERRY_TRY(checkSizes(in.elements(op.getOperand(1)).value_or(unknownDims(2))));
  if (image.size() != 4 || size.size() != 2)
    return mismatch();
  return join({image[0], size, image[3]});
}

static Inferred patches(ExtractImagePatchesOp op, Operands &in) {
  Window window = SKERRY_TRY(Window::of(op));
  Dims shape = SKERRY_TRY(window.slideOver(in.shape(op.getImages())));
  shape.back() = shape.back() * window.axes[0].size * window.axes[1].size;
  return shape;
}

static Inferred dilation(Dilation2DOp op, Operands &in) {
  const Dims &image = in.shape(op.getInput()), &filter = in.shape(op.getFilter());
  if (image.size() != 4 || filter.size() != 3 || image[3].contradicts(filter[2]))
    return mismatch();
  return SKERRY_TRY(SKERRY_TRY(Window::of(op, join({filter, Dim(1)}))).slideOver(image));
}

static Inferred warp(TableOp op, Operands &in) {
  const Dims &image = in.shape(op.getOperand(0));
  Dims size = SKERRY_TRY(checkSizes(in.elements(op.getOperand(2)).value_or(unknownDims(2))));
  if (image.size() != 4 || size.size() != 2 || !unify(in.shape(op.getOperand(1)), {Dim(), 8}))
    return mismatch();
  return join({image[0], size, image[3]});
}

/// For ops whose first operand has three channels, or the three coordinates of vectors.
static Inferred likeTriples(TableOp op, Operands &in) {
  Dims shape = in.shape(op.getOperand(0));
  if (shape.empty() || shape.back().contradicts(3))
    return mismatch();
  shape.back() = 3;
  return shape;
}

static Inferred combinedSuppression(CombinedNonMaxSuppressionOp op, Operands &in) {
  const Dims &scores = in.shape(op.getScores());
  if (scores.size() != 3 || !unify(in.shape(op.getBoxes()), {scores[0], scores[1], Dim(), 4}) ||
      llvm::any_of(op->getOperands().drop_front(2),
                   [&](Value scalar) { return in.rank(scalar) != 0; }))
    return mismatch();
  Dim count = in.integer(op.getMaxTotalSize()).value_or(kDynamicDim);
  if (op.getPadPerClass())
    count = std::min(
        count.value(),
        (scores[2] * in.integer(op.getMaxOutputSizePerClass()).value_or(kDynamicDim)).value());
  return ResultShapes{Dims{scores[0], count, 4}, Dims{scores[0], count}, Dims{scores[0], count},
                      Dims{scores[0]}};
}

static Inferred cropAndResize(CropAndResizeOp op, Operands &in) {
  const Dims &image = in.shape(op.getImage());
  std::optional<Dims> boxes =
      unify(in.shape(op.getBoxes()), join({in.shape(op.getBoxInd()), Dim(4)}));
  Dims size = SKERRY_TRY(checkSizes(in.elements(op.getCropSize()).value_or(unknownDims(2))));
  if (image.size() != 4 || !boxes || boxes->size() != 2 || size.size() != 2)
    return mismatch();
  return join({boxes->front(), size, image[3]});
}

static Inferred suppression(TableOp op, Operands &in) {
  const Dims &scores = in.shape(op.getOperand(1));
  if (scores.size() != 1 || !unify(in.shape(op.getOperand(0)), {scores[0], 4}) ||
      llvm::any_of(op->getOperands().drop_front(2),
                   [&](Value scalar) { return in.rank(scalar) != 0; }))
    return mismatch();
  Dims selected = op.get<bool>("pad_to_max_output_size")
                      ? SKERRY_TRY(checkSizes(in.elements(op.getOperand(2)).value_or(Dims())))
                      : unknownDims(1);
  ResultShapes shapes(op->getNumResults(), selected);
  if (shapes.size() > 1)
    shapes.back() = Dims(); // how many are valid
  return shapes;
}

/// `dim / divisor`, which must leave no rest.
static Expected<Dim> divideExactly(Dim dim, Dim divisor) {
  if (dim.contradicts(dim / divisor * divisor))
    return fail("{0} is not a multiple of {1}", dim.value(), divisor.value());
  return dim / divisor;
}

static Inferred spaceAndDepth(TableOp op, Operands &in) {
  Dims shape = in.shape(op.getOperand(0));
  auto layout = op.get<StringRef>("data_format");
  auto block = op.get<int64_t>("block_size");
  if (shape.size() != 4 || layout.size() != 4 || block < 1 || block > INT32_MAX)
    return mismatch();
  bool toDepth = isa<SpaceToDepthOp>(op.getOperation());
  for (auto [dim, letter] : llvm::drop_begin(llvm::zip(shape, layout))) {
    Dim factor = letter == 'C' ? block * block : block;
    dim = (letter == 'C') == toDepth ? dim * factor : SKERRY_TRY(divideExactly(dim, factor));
  }
  return shape;
}

static Inferred spaceAndBatch(TableOp op, Operands &in) {
  Dims shape = in.shape(op.getOperand(0));
  std::optional<Dims> block = in.elements(op.getOperand(1)),
                      margins = in.elements(op.getOperand(2));
  if (shape.empty() ||
      (block && (block->size() >= shape.size() || llvm::any_of(*block, [](Dim size) {
                   return size.isStatic() && size.value() < 1;
                 }))))
    return mismatch();
  if (!block || !margins)
    return unknownDims(std::ssize(shape));
  if (margins->size() != 2 * block->size())
    return mismatch();
  SKERRY_TRY(checkSizes(join({*block, *margins})));
  bool toBatch = isa<SpaceToBatchNDOp>(op.getOperation());
  for (auto [axis, factor] : llvm::enumerate(*block)) {
    Dim &dim = shape[axis + 1], margin = (*margins)[2 * axis] + (*margins)[2 * axis + 1];
    dim = toBatch ? SKERRY_TRY(divideExactly(dim + margin, factor)) : dim * factor - margin;
  }
  shape[0] =
      toBatch ? shape[0] * product(*block) : SKERRY_TRY(divideExactly(shape[0], product(*block)));
  return shape;
}

void addImageRules(Rules &rules) {
  rules.add<MaxPoolOp, AvgPoolOp, MaxPool3DOp, AvgPool3DOp, MaxPoolWithArgmaxOp>(pool);
  rules.add(dilation);
  rules.add<ImageProjectiveTransformV2Op, ImageProjectiveTransformV3Op>(warp);
  rules.add<RGBToHSVOp, HSVToRGBOp, AdjustHueOp, AdjustSaturationOp, CrossOp>(likeTriples);
  rules.add(combinedSuppression);
  rules.add(patches);
  rules.add<ResizeBilinearOp, ResizeNearestNeighborOp, ResizeBicubicOp, ResizeAreaOp,
            ScaleAndTranslateOp>(resize);
  rules.add(cropAndResize);
  rules.add<NonMaxSuppressionOp, NonMaxSuppressionV2Op, NonMaxSuppressionV3Op,
            NonMaxSuppressionV4Op, NonMaxSuppressionV5Op>(suppression);
  rules.add<SpaceToDepthOp, DepthToSpaceOp>(spaceAndDepth);
  rules.add<SpaceToBatchNDOp, BatchToSpaceNDOp>(spaceAndBatch);
}

} // namespace skerry::shapes
