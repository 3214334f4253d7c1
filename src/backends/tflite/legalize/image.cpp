// Pools, resizes and local response normalization.
#include "backends/tflite/legalize/lowering.h"
#include "dialects/tfl/builtin.h"
#include "shapes/window.h"
#include "targets/target.h"

namespace skerry::legalize {

using namespace tf;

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
    return becomeBuiltin(op, e, op.getOperand(0), attrs);

  Ints toLast = {0, 2, 3, 1};
  Shape shape = hasRank(op.getResult(), 4) ? permuted(shapeOf(op.getResult()), toLast)
                                           : Shape(4, kDynamicDim);
  Type type = makeTensorType(shape, getElementTypeOrSelf(op.getResult()));
  Value pooled = e.makeAll(*tfl::findBuiltinFor(op.getSpec()), type,
                           e.transpose(op.getOperand(0), toLast), attrs, op)
                     .front();
  return e.transpose(pooled, {0, 3, 1, 2});
}

static Outcome resize(TableOp op, Emitter &e) {
  if (op.get<bool>("align_corners") && op.get<bool>("half_pixel_centers"))
    return fail("align_corners and half_pixel_centers exclude each other");
  // A bilinear resize gives floats, whatever it takes.
  return becomeBuiltin(op, e,
                       {e.cast(op.getOperand(0), dtypeOf(op.getResult())), op.getOperand(1)});
}

/// The kernel for uint8 works out its source pixels in fixed point, and so picks others than
/// TensorFlow; other integers have no kernel. So the positions are resized, as floats.
static Outcome resizeIntegers(ResizeNearestNeighborOp op, Emitter &e) {
  Term image = e.term(op.getImages());
  if (!hasFault(op, Fault::NearestResizeMisplacesPixels) || !kIntegers.contains(dtypeOf(image)))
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

void addImageRules(Lowerings &rules) {
  rules.legalize.add<MaxPoolOp, AvgPoolOp>(pool);
  rules.legalize.add<ResizeBilinearOp, ResizeNearestNeighborOp>(resize);
  rules.legalize.add(localResponseNormalization);
  rules.decompose.add(resizeIntegers);
}

} // namespace skerry::legalize
