// Ops that move blocks of an image to the batch or the channels, and back.
#include "backends/tflite/legalize/lowering.h"

namespace skerry::legalize {

using namespace tf;

/// TFLite's kernels take one or two axes between the batch and the channels.
static bool fitsBuiltin(TableOp op) {
  int64_t rank = isRanked(op.getOperand(0)) ? rankOf(op.getOperand(0)) : 0;
  return (rank == 3 || rank == 4) && findShape(op.getOperand(1)) == Shape{rank - 2};
}

static Outcome builtin(TableOp op, Emitter &e) {
  if (!fitsBuiltin(op))
    return fail("at this rank its block shape must be a constant");
  return withInt32Indices(op, e);
}

static Outcome channelsLast(TableOp op, Emitter &e) {
  return op.get<StringRef>("data_format") == "NHWC" ? toBuiltin(op, e) : Outcome();
}

/// The op's paddings or crops, with a row of zeros for each axis that has none.
static Term marginsOf(TableOp op, int64_t blockRank, Emitter &e) {
  int64_t rest = rankOf(op.getOperand(0)) - 1 - blockRank;
  return e.make<PadOp>({e.cast(op.getOperand(2), DType::I32), e.paddings({1, rest, 0, 0})});
}

static Outcome spaceToBatch(SpaceToBatchNDOp op, Emitter &e) {
  std::optional<Ints> block = findInts(op.getBlockShape());
  if (!block || fitsBuiltin(op))
    return {};
  int64_t count = std::ssize(*block), rank = rankOf(op.getInput());
  Term padded = e.make<PadOp>({op.getInput(), marginsOf(op, count, e)});
  SmallVector<Value> sizes = e.sizes(padded), split = {sizes[0]};
  Ints inBlock, ofBlock = {0};
  for (int64_t axis = 1; axis <= count; ++axis) {
    Term factor = e.integer((*block)[axis - 1]);
    sizes[0] = factor * sizes[0];
    sizes[axis] = apply<FloorDivOp>(e.term(sizes[axis]), factor);
    split.append({sizes[axis], factor});
    ofBlock.push_back(2 * axis - 1);
    inBlock.push_back(2 * axis);
  }
  split.push_back(e.size(padded, axesBetween(count + 1, rank)));
  Ints order = inBlock;
  order.append(ofBlock);
  order.push_back(2 * count + 1);
  return e.reshape(e.transpose(e.reshape(padded, split), order), sizes);
}

static Outcome batchToSpace(BatchToSpaceNDOp op, Emitter &e) {
  std::optional<Ints> block = findInts(op.getBlockShape());
  if (!block || fitsBuiltin(op))
    return {};
  int64_t count = std::ssize(*block), rank = rankOf(op.getInput());
  SmallVector<Value> sizes = e.sizes(op.getInput()), split;
  for (int64_t factor : *block)
    split.push_back(e.integer(factor));
  sizes[0] = apply<FloorDivOp>(e.term(sizes[0]), e.integer(elementCount(*block)));
  llvm::append_range(split, ArrayRef(sizes).take_front(count + 1));
  split.push_back(e.size(op.getInput(), axesBetween(count + 1, rank)));
  Ints order = {count};
  for (int64_t axis = 1; axis <= count; ++axis) {
    order.append({count + axis, axis - 1});
    sizes[axis] = e.term(sizes[axis]) * split[axis - 1];
  }
  order.push_back(2 * count + 1);
  Term whole = e.reshape(e.transpose(e.reshape(op.getInput(), split), order), sizes);
  Term crops = marginsOf(op, count, e), before = e.gather(crops, e.integer(0), 1);
  return e.make<SliceOp>(
      {whole, before, e.shape(whole) - before - e.gather(crops, e.integer(1), 1)});
}

void addBlockRules(Lowerings &rules) {
  rules.decompose.add(spaceToBatch);
  rules.decompose.add(batchToSpace);
  rules.legalize.add<SpaceToDepthOp, DepthToSpaceOp>(channelsLast);
  rules.legalize.add<SpaceToBatchNDOp, BatchToSpaceNDOp>(builtin);
}

} // namespace skerry::legalize
