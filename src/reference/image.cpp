// Reference kernels for resizing images, and for moving blocks between space and depth or batch.
#include "kernels/resize.h"
#include "kernels/slicing.h"
#include "kernels/weights.h"
#include "reference/kernels.h"

namespace skerry::reference {

using namespace tf;

static Computed resize(TableOp op, const Call &call) {
  const Tensor &image = call.operands[0];
  if (llvm::is_contained(image.shape().slice(1, 2), 0) ||
      llvm::is_contained(call.shape().slice(1, 2), 0))
    return fail("an image has no pixels");
  kernels::PixelGrid grid{op.get<bool>("align_corners"), op.get<bool>("half_pixel_centers")};
  int64_t height = call.shape()[1], width = call.shape()[2];
  if (isa<ResizeNearestNeighborOp>(op.getOperation()))
    return kernels::resizeNearest(image, height, width, grid);
  if (!kernels::isCastable(image.dtype()))
    return {};
  return kernels::cast(
      kernels::resizeBilinear(kernels::cast(image, DType::F32), height, width, grid), call.dtype());
}

static Computed spaceAndDepth(TableOp op, const Call &call) {
  if (op.get<StringRef>("data_format") != "NHWC")
    return {};
  const Tensor &input = call.operands[0];
  auto block = op.get<int64_t>("block_size");
  bool toDepth = isa<SpaceToDepthOp>(op.getOperation());
  ArrayRef<int64_t> deep = toDepth ? call.shape() : input.shape();
  Shape split = {deep[0] * deep[1], deep[2], block, deep[3] / block};
  if (toDepth)
    std::swap(split[1], split[2]);
  return kernels::transpose(input.reshaped(split), {0, 2, 1, 3}).reshaped(call.shape());
}

static Computed spaceAndBatch(TableOp op, const Call &call) {
  const Tensor &input = call.operands[0];
  Ints block = call.ints(op.getOperand(1)), margins = call.ints(op.getOperand(2));
  bool toBatch = isa<SpaceToBatchNDOp>(op.getOperation());
  ArrayRef<int64_t> batched = toBatch ? call.shape() : input.shape();
  ArrayRef<int64_t> spatial = toBatch ? input.shape() : call.shape();

  // The batched side is [block..., batch, grid..., rest], and the padded image is
  // [batch, grid0, block0, grid1, block1, ..., rest].
  int64_t count = std::ssize(block);
  Shape split = block, padded(spatial);
  split.push_back(spatial.front());
  Ints toSpace = {count}, corner(spatial.size(), 0);
  for (int64_t axis : llvm::seq(count)) {
    split.push_back(batched[axis + 1]);
    toSpace.append({count + 1 + axis, axis});
    padded[axis + 1] = batched[axis + 1] * block[axis];
    corner[axis + 1] = margins[2 * axis];
  }
  split.push_back(elementCount(spatial.drop_front(count + 1)));
  toSpace.push_back(2 * count + 1);
  if (!toBatch)
    return kernels::slice(kernels::transpose(input.reshaped(split), toSpace).reshaped(padded),
                          corner, spatial);

  Ints fromSpace(toSpace.size());
  for (int64_t position : llvm::seq(std::ssize(toSpace)))
    fromSpace[toSpace[position]] = position;
  Tensor image = kernels::pad(input, corner, padded, Tensor::zeros(input.dtype(), {}));
  return kernels::transpose(image.reshaped(permuted(split, toSpace)), fromSpace).reshaped(batched);
}

void addImageKernels(Kernels &table) {
  table.add<ResizeBilinearOp, ResizeNearestNeighborOp>(resize);
  table.add<SpaceToDepthOp, DepthToSpaceOp>(spaceAndDepth);
  table.add<SpaceToBatchNDOp, BatchToSpaceNDOp>(spaceAndBatch);
}

} // namespace skerry::reference
