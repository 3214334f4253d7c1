#include "backends/tflite/legalize/lowering.h"
#include "shapes/window.h"

namespace skerry::legalize {

using namespace tf;

template <typename Op>
static Outcome pool(TableOp op, Emitter &e) {
  Window window = SKERRY_TRY(Window::of(op));
  if (window.rank() != 4 || op.get<StringRef>("padding") == "EXPLICIT")
    return fail("it needs a plain layout, and SAME or VALID padding");
  const WindowAxis &rows = window.axes[0], &columns = window.axes[1];
  Attr attrs[] = {{"filter_height", rows.size.value()},
                  {"filter_width", columns.size.value()},
                  {"stride_h", rows.stride},
                  {"stride_w", columns.stride}};
  if (!window.isChannelsFirst)
    return e.become<Op>(op.getOperand(0), attrs);

  Ints toLast = {0, 2, 3, 1};
  Shape shape = hasRank(op.getResult(), 4) ? permuted(shapeOf(op.getResult()), toLast)
                                           : Shape(4, kDynamicDim);
  Type type = makeTensorType(shape, getElementTypeOrSelf(op.getResult()));
  Value pooled =
      e.makeAll(Op::spec(), type, e.transpose(op.getOperand(0), toLast), attrs, op).front();
  return e.transpose(pooled, {0, 3, 1, 2});
}

template <typename Op>
static Outcome resize(TableOp op, Emitter &e) {
  if (op.get<bool>("align_corners") && op.get<bool>("half_pixel_centers"))
    return fail("align_corners and half_pixel_centers exclude each other");
  // A bilinear resize gives floats, whatever it takes.
  return e.become<Op>({e.cast(op.getOperand(0), dtypeOf(op.getResult())), op.getOperand(1)});
}

/// The kernel for uint8 works out its source pixels in fixed point, and so picks others than
/// TensorFlow; other integers have no kernel. So the positions are resized, as floats.
static Outcome resizeIntegers(ResizeNearestNeighborOp op, Emitter &e) {
  Term image = e.term(op.getImages());
  if (!kIntegers.contains(dtypeOf(image)))
    return {};
  for (int64_t axis : {1, 2}) {
    Term positions = e.cast(e.range(e.size(image, axis)), DType::F32);
    Term size = e.vector({e.gather(op.getSize(), e.integer(axis - 1)), e.integer(1)});
    Value sources =
        e.makeAll(op.getSpec(), UnrankedTensorType::get(getElementTypeOrSelf(positions)),
                  {e.reshape(positions, Ints{1, -1, 1, 1}), size}, {}, op)
            .front();
    image = e.gather(image, e.cast(e.reshape(sources, Ints{-1}), DType::I32), axis);
  }
  return image;
}

static Outcome localResponseNormalization(LRNOp op, Emitter &e) {
  if (!hasRank(op.getInput(), 4))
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

void addImageRules(Lowerings &rules) {
  rules.legalize.add<MaxPoolOp>(pool<tfl::MaxPool2DOp>);
  rules.legalize.add<AvgPoolOp>(pool<tfl::AveragePool2DOp>);
  rules.legalize.add<ResizeBilinearOp>(resize<tfl::ResizeBilinearOp>);
  rules.legalize.add<ResizeNearestNeighborOp>(resize<tfl::ResizeNearestNeighborOp>);
  rules.legalize.add(localResponseNormalization);
  rules.decompose.add(resizeIntegers);
  rules.decompose.add<MaxPool3DOp>(pool3D<MaxPoolOp>);
  rules.decompose.add<AvgPool3DOp>(pool3D<AvgPoolOp>);
  rules.decompose.anyRank.add(maxPoolV2);
}

} // namespace skerry::legalize
