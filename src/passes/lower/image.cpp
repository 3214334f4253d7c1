#include "passes/lower/lowering.h"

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

void addImageLegalizations(Rules &rules) {
  rules.add<MaxPoolOp>(pool<tfl::MaxPool2DOp>);
  rules.add<AvgPoolOp>(pool<tfl::AveragePool2DOp>);
  rules.add<ResizeBilinearOp>(resize<tfl::ResizeBilinearOp>);
  rules.add<ResizeNearestNeighborOp>(resize<tfl::ResizeNearestNeighborOp>);
  rules.add<SpaceToDepthOp>(direct<tfl::SpaceToDepthOp>);
  rules.add<DepthToSpaceOp>(direct<tfl::DepthToSpaceOp>);
  rules.add<SpaceToBatchNDOp>(spaceAndBatch<tfl::SpaceToBatchNdOp>);
  rules.add<BatchToSpaceNDOp>(spaceAndBatch<tfl::BatchToSpaceNdOp>);
  rules.add(localResponseNormalization);
}

} // namespace skerry::lower
