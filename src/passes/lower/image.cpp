#include "passes/lower/lowering.h"
#include "shapes/window.h"

namespace skerry::lower {

using namespace tf;

template <typename Op>
static Outcome pool(TableOp op, Emitter &e) {
  auto size = op.get<Ints>("ksize"), strides = op.get<Ints>("strides");
  return e.become<Op>(op.getOperand(0), {{"filter_height", size[1]},
                                         {"filter_width", size[2]},
                                         {"stride_h", strides[1]},
                                         {"stride_w", strides[2]}});
}

template <typename Op>
static Outcome resize(TableOp op, Emitter &e) {
  if (op.get<bool>("align_corners") && op.get<bool>("half_pixel_centers"))
    return fail("align_corners and half_pixel_centers exclude each other");
  // A bilinear resize gives floats, whatever it takes.
  return e.become<Op>({e.cast(op.getOperand(0), dtypeOf(op.getResult())), op.getOperand(1)});
}

template <typename Op>
static Outcome spaceAndBatch(TableOp op, Emitter &e) {
  if (shapeOf(op.getOperand(1)) != ArrayRef(rankOf(op.getOperand(0)) - 2))
    return fail("TFLite needs a block size for every axis but the first and the last");
  return withInt32Indices<Op>(op, e);
}

static Outcome localResponseNormalization(LRNOp op, Emitter &e) {
  if (rankOf(op.getInput()) != 4)
    return fail("it needs an input of rank 4");
  return e.become<tfl::LocalResponseNormalizationOp>(op.getInput(),
                                                     {{"radius", op.getDepthRadius()}});
}

/// A box's maximum or average is that of its planes' maxima or averages.
template <typename Pool2D>
static Outcome pool3D(TableOp op, Emitter &e) {
  auto size = op.get<Ints>("ksize"), strides = op.get<Ints>("strides");
  auto pool = [&](Value planes, int64_t first, int64_t second) {
    return e.make<Pool2D>(planes, {{"ksize", permuted(size, {0, first, second, 4})},
                                   {"strides", permuted(strides, {0, first, second, 4})},
                                   {"padding", op.get<StringRef>("padding")}});
  };
  Value input = op.getOperand(0);
  SmallVector<Value> sizes = e.sizes(input);
  Term planes = pool(e.reshape(input, {e.size(input, {0, 1}), sizes[2], sizes[3], sizes[4]}), 2, 3);
  Term boxes =
      pool(e.reshape(planes, {sizes[0], sizes[1], e.size(planes, {1, 2}), sizes[4]}), 1, 0);
  return e.reshape(boxes,
                   {sizes[0], e.size(boxes, 1), e.size(planes, 1), e.size(planes, 2), sizes[4]});
}

static Outcome maxPoolV2(MaxPoolV2Op op, Emitter &e) {
  std::optional<Ints> size = findInts(op.getKsize()), strides = findInts(op.getStrides());
  if (!size || !strides)
    return fail("its window is not constant");
  return e.become<MaxPoolOp>(op.getInput(), {{"ksize", *size}, {"strides", *strides}});
}

/// Gathers each window's rows, and then its columns.
static Outcome patches(ExtractImagePatchesOp op, Emitter &e) {
  Window window = SKERRY_TRY(Window::of(op));
  Term image = e.term(op.getImages());
  SmallVector<Value> pads(8, e.integer(0)), places;
  for (auto [index, axis] : llvm::enumerate(window.axes)) {
    Term size = e.size(image, index + 1), reach = e.integer(axis.reach().value()),
         stride = e.integer(axis.stride);
    Term count = apply<FloorDivOp>(window.isSame ? size - 1.0 : size - reach, stride) + 1.0;
    Term missing = apply<MaximumOp>((count - 1.0) * stride + reach - size, 0.0);
    pads[2 * index + 2] = apply<FloorDivOp>(missing, 2.0);
    pads[2 * index + 3] = missing - pads[2 * index + 2];
    places.push_back(e.expandDims(e.range(count) * stride, 1) +
                     e.range(e.integer(axis.size.value())) * e.integer(axis.dilation));
  }
  if (window.isSame)
    image = e.make<PadOp>({image, e.reshape(e.vector(pads), Ints{4, 2})});
  Term windows =
      e.transpose(e.gather(e.gather(image, places[0], 1), places[1], 3), {0, 1, 3, 2, 4, 5});
  return e.reshape(windows, {e.size(windows, 0), e.size(windows, 1), e.size(windows, 2),
                             e.size(windows, {3, 4, 5})});
}

template <typename Op>
static Outcome withSquareBlock(TableOp op, Emitter &e) {
  return e.become<Op>(
      {op.getOperand(0), e.integers(Ints(2, op.get<int64_t>("block_size"))), op.getOperand(1)});
}

void addImageRules(Lowerings &rules) {
  rules.legalize.add<MaxPoolOp>(pool<tfl::MaxPool2DOp>);
  rules.legalize.add<AvgPoolOp>(pool<tfl::AveragePool2DOp>);
  rules.legalize.add<ResizeBilinearOp>(resize<tfl::ResizeBilinearOp>);
  rules.legalize.add<ResizeNearestNeighborOp>(resize<tfl::ResizeNearestNeighborOp>);
  rules.legalize.add<SpaceToDepthOp>(direct<tfl::SpaceToDepthOp>);
  rules.legalize.add<DepthToSpaceOp>(direct<tfl::DepthToSpaceOp>);
  rules.legalize.add<SpaceToBatchNDOp>(spaceAndBatch<tfl::SpaceToBatchNdOp>);
  rules.legalize.add<BatchToSpaceNDOp>(spaceAndBatch<tfl::BatchToSpaceNdOp>);
  rules.legalize.add(localResponseNormalization);
  rules.decompose.add<MaxPool3DOp>(pool3D<MaxPoolOp>);
  rules.decompose.add<AvgPool3DOp>(pool3D<AvgPoolOp>);
  rules.decompose.anyRank.add(maxPoolV2);
  rules.decompose.add(patches);
  rules.decompose.anyRank.add<SpaceToBatchOp>(withSquareBlock<SpaceToBatchNDOp>);
  rules.decompose.anyRank.add<BatchToSpaceOp>(withSquareBlock<BatchToSpaceNDOp>);
}

} // namespace skerry::lower
