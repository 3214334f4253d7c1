// Shape rules for concatenating, packing, tiling and padding.
#include "dialects/tfl/ops.h"
#include "shapes/rules.h"

namespace skerry::shapes {

using namespace tf;

static Inferred joinAlong(std::optional<int64_t> given, ArrayRef<const Facts *> parts) {
  int64_t rank = std::ssize(parts.front()->shape.value_or(Dims()));
  if (!given)
    return unknownDims(rank);
  int64_t axis = SKERRY_TRY(checkAxis(*given, rank));
  std::optional<Dims> shape = unknownDims(rank);
  Dim total = 0;
  for (const Facts *part : parts) {
    Dims dims = part->shape.value_or(Dims());
    if (std::ssize(dims) != rank)
      return mismatch();
    total = total + std::exchange(dims[axis], Dim());
    shape = unify(*shape, dims);
    if (!shape)
      return mismatch();
  }
  (*shape)[axis] = total;
  return shape;
}

static Inferred concat(ConcatV2Op op, Operands &in) {
  return joinAlong(in.integer(op.getAxis()), in.all().drop_back());
}

static Inferred liteConcat(tfl::ConcatenationOp op, Operands &in) {
  return joinAlong(op.getAxis(), in.all());
}

static Inferred pack(TableOp op, Operands &in) {
  std::optional<Dims> shape = in.shape(op.getOperand(0));
  for (const Facts *part : in.all()) {
    shape = unify(*shape, part->shape.value_or(Dims()));
    if (!shape)
      return mismatch();
  }
  int64_t axis = SKERRY_TRY(checkAxis(op.get<int64_t>("axis"), std::ssize(*shape) + 1));
  shape->insert(shape->begin() + axis, op->getNumOperands());
  return shape;
}

static Inferred tile(TileOp op, Operands &in) {
  Dims shape = in.shape(op.getInput());
  Dims multiples = SKERRY_TRY(
      checkSizes(in.elements(op.getMultiples()).value_or(unknownDims(std::ssize(shape)))));
  if (multiples.size() != shape.size())
    return mismatch();
  for (auto [dim, multiple] : llvm::zip(shape, multiples))
    dim = dim * multiple;
  return shape;
}

static Inferred pad(TableOp op, Operands &in) {
  Dims shape = in.shape(op.getOperand(0));
  Dims pads = SKERRY_TRY(
      checkSizes(in.elements(op.getOperand(1)).value_or(unknownDims(2 * std::ssize(shape)))));
  if (pads.size() != 2 * shape.size() ||
      (op->getNumOperands() == 3 && in.rank(op.getOperand(2)) != 0))
    return mismatch();
  for (auto [axis, dim] : llvm::enumerate(shape)) {
    Dim before = pads[2 * axis], after = pads[2 * axis + 1];
    if (auto mode = op.get<StringRef>("mode"); !mode.empty()) {
      Dim mirrored = dim - (mode == "REFLECT" && dim != 0);
      SKERRY_TRY(checkSizes({mirrored - before, mirrored - after}));
    }
    dim = dim + (before + after);
  }
  return shape;
}

void addJoiningRules(Rules &rules) {
  rules.add(concat);
  rules.verifyOnly.add(liteConcat);
  rules.add<PackOp>(pack);
  rules.verifyOnly.add<tfl::PackOp>(pack);
  rules.add(tile);
  rules.add<PadOp, PadV2Op, MirrorPadOp>(pad);
}

} // namespace skerry::shapes
