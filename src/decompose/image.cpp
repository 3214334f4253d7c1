// Crops of images, and the older ops that move square blocks.
#include "decompose/families.h"

namespace skerry::decompose {

using namespace tf;

template <typename Op>
static Outcome withSquareBlock(TableOp op, Emitter &e) {
  return e.become<Op>(
      {op.getOperand(0), e.integers(Ints(2, op.get<int64_t>("block_size"))), op.getOperand(1)});
}

namespace {

/// Where the crops sample the image along one of its axes: a row of coordinates for each box.
struct Samples {
  Samples(CropAndResizeOp op, int64_t axis, int64_t count, Emitter &e)
      : last(e.cast(e.size(op.getImage(), axis) - 1.0, DType::F32)), places(last) {
    Term from = e.slice(op.getBoxes(), 1, axis - 1, axis),
         to = e.slice(op.getBoxes(), 1, axis + 1, axis + 2);
    places = count == 1 ? 0.5 * (from + to) * last
                        : from * last + e.cast(e.range(e.integer(count)), DType::F32) *
                                            ((to - from) * last / (count - 1.0));
  }

  Term isInside() const {
    return apply<LogicalAndOp>(apply<GreaterEqualOp>(places, 0.0),
                               apply<LessEqualOp>(places, last));
  }
  Term fraction() const { return places - apply<FloorOp>(places); }
  Term toIndex(Term whole) const {
    return whole.emitter->cast(apply<MaximumOp>(apply<MinimumOp>(whole, last), 0.0), DType::I32);
  }
  Term below() const { return toIndex(apply<FloorOp>(places)); }
  Term above() const { return toIndex(apply<CeilOp>(places)); }
  Term nearest() const { return toIndex(roundHalfUp(places)); }

  Term last, places;
};

} // namespace

static Outcome cropAndResize(CropAndResizeOp op, Emitter &e) {
  std::optional<Ints> size = findInts(op.getCropSize());
  if (!size || *llvm::min_element(*size) < 1)
    return fail("its crop size is not a positive constant");
  Samples ys(op, 1, (*size)[0], e), xs(op, 2, (*size)[1], e);
  auto asRows = [&](Value values) { return e.reshape(values, Ints{-1, (*size)[0], 1, 1}); };
  auto asColumns = [&](Value values) { return e.reshape(values, Ints{-1, 1, (*size)[1], 1}); };

  Value image = op.getImage();
  Term pixels = e.reshape(e.cast(image, DType::F32), {e.size(image, {0, 1, 2}), e.size(image, 3)});
  auto sample = [&](Term y, Term x) {
    Term row = e.reshape(op.getBoxInd(), Ints{-1, 1, 1, 1}) * e.size(image, 1) + asRows(y);
    return e.make<GatherNdOp>({pixels, row * e.size(image, 2) + asColumns(x)});
  };
  auto mix = [](Term from, Term to, Term fraction) { return from + (to - from) * fraction; };
  auto alongRow = [&](Term y) {
    return mix(sample(y, xs.below()), sample(y, xs.above()), asColumns(xs.fraction()));
  };
  Term crops = op.getMethod() == "nearest"
                   ? sample(ys.nearest(), xs.nearest())
                   : mix(alongRow(ys.below()), alongRow(ys.above()), asRows(ys.fraction()));
  return e.select(apply<LogicalAndOp>(asRows(ys.isInside()), asColumns(xs.isInside())), crops,
                  e.number(op.getExtrapolationValue(), DType::F32));
}

void addImageDecompositions(Rules &rules) {
  rules.anyRank.add<SpaceToBatchOp>(withSquareBlock<SpaceToBatchNDOp>);
  rules.anyRank.add<BatchToSpaceOp>(withSquareBlock<BatchToSpaceNDOp>);
  rules.add(cropAndResize);
}

} // namespace skerry::decompose
