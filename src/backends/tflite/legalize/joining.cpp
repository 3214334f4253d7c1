// Builtins that concatenate, tile and pad.
#include "backends/tflite/legalize/lowering.h"

namespace skerry::legalize {

using namespace tf;

/// Leaves out the empty parts, and counts the axis from the front.
static Outcome trimConcat(ConcatV2Op op, Emitter &e) {
  std::optional<int64_t> axis = findInt(op.getAxis());
  if (!axis)
    return {};
  int64_t along = fromFront(*axis, rankOf(op.getResult()));
  SmallVector<Value> parts(llvm::make_filter_range(
      op.getValues(), [&](Value part) { return shapeOf(part)[along] != 0; }));
  if (parts.size() <= 1)
    return parts.empty() ? op.getOperand(0) : parts.front();
  return along == *axis && parts.size() == op.getValues().size() ? Outcome()
                                                                 : e.concat(parts, along);
}

static Outcome concat(ConcatV2Op op, Emitter &e) {
  std::optional<int64_t> axis = findInt(op.getAxis());
  if (!axis)
    return fail("its axis is not a constant");
  return e.become<tfl::ConcatenationOp>(op.getValues(), {{"axis", *axis}});
}

static Outcome trimPack(PackOp op, Emitter &e) {
  int64_t axis = fromFront(op.getAxis(), rankOf(op.getResult()));
  if (op->getNumOperands() == 1)
    return e.expandDims(op.getOperand(0), axis);
  return axis == op.getAxis() ? Outcome() : e.become<PackOp>(op->getOperands(), {{"axis", axis}});
}

static Outcome pack(PackOp op, Emitter &e) {
  return e.become<tfl::PackOp>(op->getOperands(),
                               {{"values_count", int64_t{op->getNumOperands()}}});
}

static Outcome padWithValue(PadV2Op op, Emitter &e) {
  Value paddings = e.cast(op.getPaddings(), DType::I32);
  if (findUniform(op.getConstantValues()) == 0)
    return e.become<tfl::PadOp>({op.getInput(), paddings});
  return e.become<tfl::Padv2Op>({op.getInput(), paddings, op.getConstantValues()});
}

static Outcome mirrorPad(MirrorPadOp op, Emitter &e) {
  return e.become<tfl::MirrorPadOp>(
      op->getOperands(), {{"mode", tfl::MirrorPadAttr::get(e.getContext(), op.getMode())}});
}

void addJoiningRules(Lowerings &rules) {
  rules.tune.add(trimConcat);
  rules.tune.add(trimPack);
  rules.legalize.add(concat);
  rules.legalize.add(pack);
  rules.legalize.add<TileOp, PadOp>(withInt32Indices);
  rules.legalize.add(padWithValue);
  rules.legalize.add(mirrorPad);
}

} // namespace skerry::legalize
