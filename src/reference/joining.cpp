// Reference kernels for concatenating, packing, tiling and padding.
#include "kernels/slicing.h"
#include "reference/kernels.h"

namespace skerry::reference {

using namespace tf;

static Computed concat(ConcatV2Op op, const Call &call) {
  return kernels::concatenate(call.operands.drop_back(),
                              SKERRY_TRY(call.axis(op.getAxis(), std::ssize(call.shape()))));
}

static Computed pack(PackOp op, const Call &call) {
  int64_t axis = fromFront(op.getAxis(), std::ssize(call.shape()));
  Shape layer(call.shape());
  layer[axis] = 1;
  Tensors layers(
      llvm::map_range(call.operands, [&](const Tensor &part) { return part.reshaped(layer); }));
  return kernels::concatenate(layers, axis);
}

static Computed tile(TileOp op, const Call &call) {
  return kernels::tile(call[op.getInput()], call.ints(op.getMultiples()));
}

static Computed pad(TableOp op, const Call &call) {
  if (call.operands[1].count() != 2 * call.operands[0].rank())
    return fail("it needs two paddings for each axis");
  Ints pads = call.ints(op.getOperand(1)), corner;
  for (size_t i = 0; i < pads.size(); i += 2)
    corner.push_back(pads[i]);
  Tensor filler = call.operands.size() == 3 ? call.operands[2] : Tensor::zeros(call.dtype(), {});
  return kernels::pad(call.operands[0], corner, call.shape(), filler);
}

static Computed mirrorPad(MirrorPadOp op, const Call &call) {
  Tensor padded = call[op.getInput()];
  Ints pads = call.ints(op.getPaddings());
  int64_t repeatsEdge = op.getMode() == "SYMMETRIC";
  for (int64_t axis : llvm::seq(padded.rank())) {
    int64_t size = padded.shape()[axis];
    Ints sources = axesBetween(-pads[2 * axis], size + pads[2 * axis + 1]);
    for (int64_t &index : sources)
      index = index < 0      ? -index - repeatsEdge
              : index < size ? index
                             : 2 * size - 2 - index + repeatsEdge;
    if (std::ssize(sources) != size)
      padded = kernels::gather(padded, axis, sources).value_or(padded);
  }
  return padded;
}

void addJoiningKernels(Kernels &table) {
  table.add(concat);
  table.add(pack);
  table.add(tile);
  table.add(mirrorPad);
  table.add<PadOp, PadV2Op>(pad);
}

} // namespace skerry::reference
