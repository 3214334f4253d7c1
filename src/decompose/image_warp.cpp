// Projective transforms of images: rotations, shifts, zooms and changes of perspective.
#include "decompose/families.h"

namespace skerry::decompose {

using namespace tf;

static Term clampToAxis(Term place, Term size) {
  return apply<MaximumOp>(apply<MinimumOp>(place, size - 1.0), 0.0);
}

/// Where `place` reads from, along an axis that continues beyond its ends as `mode` says.
static Term bringInside(Term place, Term size, StringRef mode) {
  Emitter &e = *place.emitter;
  if (mode == "REFLECT") {
    Term folded = apply<FloorModOp>(place, size * 2.0);
    place = e.select(apply<LessOp>(folded, size), folded, size * 2.0 - folded - 1.0);
  } else if (mode == "WRAP") { // TensorFlow counts the turns by one less than it moves by
    Term turns = apply<FloorOp>(apply<AbsOp>(place) / apply<MaximumOp>(size - 1.0, 1.0));
    place = e.select(apply<LessOp>(place, 0.0), place + size * (turns + 1.0),
                     e.select(apply<GreaterOp>(place, size - 1.0), place - size * turns, place));
  }
  return mode == "CONSTANT" ? place : clampToAxis(place, size);
}

static Term roundAwayFromZero(Term x) { return apply<SignOp>(x) * roundHalfUp(apply<AbsOp>(x)); }

static Outcome transform(TableOp op, Emitter &e) {
  Value images = op.getOperand(0);
  auto mode = op.get<StringRef>("fill_mode"), interpolation = op.get<StringRef>("interpolation");
  if (dtypeOf(images) != DType::F32 ||
      !llvm::is_contained<StringRef>({"CONSTANT", "NEAREST", "REFLECT", "WRAP"}, mode) ||
      (interpolation != "NEAREST" && interpolation != "BILINEAR"))
    return fail("it needs float32, and a known interpolation and fill mode");
  auto real = [&](Value value) { return e.cast(value, DType::F32); };
  Term height = real(e.size(images, 1)), width = real(e.size(images, 2));
  Value fill = op->getNumOperands() > 3 ? op.getOperand(3) : e.number(0, DType::F32);

  // These broadcast to [batch, row, column].
  Term rows = e.expandDims(real(e.range(e.gather(op.getOperand(2), e.integer(0)))), 1),
       columns = real(e.range(e.gather(op.getOperand(2), e.integer(1))));
  Term matrices =
      e.make<BroadcastToOp>({op.getOperand(1), e.vector({e.size(images, 0), e.integer(8)})});
  auto entry = [&](int64_t index) {
    return e.expandDims(e.slice(matrices, 1, index, index + 1), 1);
  };
  Term depth = entry(6) * columns + entry(7) * rows + 1.0;
  Term x = apply<DivNoNanOp>(entry(0) * columns + entry(1) * rows + entry(2), depth),
       y = apply<DivNoNanOp>(entry(3) * columns + entry(4) * rows + entry(5), depth);
  x = bringInside(x, width, mode);
  y = bringInside(y, height, mode);

  Term pixels = e.reshape(images, {e.size(images, 0), e.size(images, {1, 2}), e.size(images, 3)});
  auto read = [&](Term row, Term column) {
    Term nearRow = clampToAxis(row, height), nearColumn = clampToAxis(column, width);
    Term isInside = apply<LogicalAndOp>(
        apply<LogicalAndOp>(apply<EqualOp>(row, nearRow), apply<EqualOp>(column, nearColumn)),
        apply<NotEqualOp>(depth, 0.0));
    Term index = e.cast(nearRow, DType::I32) * e.size(images, 2) + e.cast(nearColumn, DType::I32);
    Term found = e.make<GatherV2Op>({pixels, index, e.integer(1)}, {{"batch_dims", int64_t{1}}});
    return e.select(e.expandDims(isInside, 3), found, fill);
  };
  if (interpolation == "NEAREST")
    return read(roundAwayFromZero(y), roundAwayFromZero(x));
  auto blend = [&](Term first, Term second, Term share) {
    return e.expandDims(1 - share, 3) * first + e.expandDims(share, 3) * second;
  };
  Term top = apply<FloorOp>(y), left = apply<FloorOp>(x);
  auto alongRow = [&](Term row) {
    Term first = read(row, left);
    return blend(first, read(row, left + 1.0), x - left);
  };
  Term upper = alongRow(top);
  return blend(upper, alongRow(top + 1.0), y - top);
}

void addWarpDecompositions(Rules &rules) {
  rules.add<ImageProjectiveTransformV2Op, ImageProjectiveTransformV3Op>(transform);
}

} // namespace skerry::decompose
