// The `tfl` ops that change only how numbers are stored.
#include "kernels/slicing.h"
#include "reference/builtins.h"

namespace skerry::reference {

using namespace tfl;

/// Decoding the operand and encoding the result is all that there is to do.
static Computed requantize(TableOp, const BuiltinCall &call) {
  return kernels::cast(call.operands[0], DType::F32);
}

/// The row-major position of each stored element. Each level of the format multiplies the positions
/// that the levels before it have left.
static Expected<Ints> locateElements(SparsityParameterAttr format, ArrayRef<int64_t> shape) {
  ArrayRef<int32_t> order = format.getTraversalOrder(), blocked = format.getBlockMap();
  ArrayRef<DimensionMetadataAttr> levels = format.getDimMetadata();
  auto malformed = [] { return fail("its sparse format is malformed"); };
  if (order.size() != levels.size() || order.size() != shape.size() + blocked.size() ||
      !std::ranges::is_permutation(order, axesBetween(0, std::ssize(order))))
    return malformed();

  // The axes within a block come after the tensor's own, which then count blocks.
  Ints sizes(shape), strides = stridesOf(shape);
  for (int32_t axis : blocked) {
    int64_t size = levels[llvm::find(order, std::ssize(sizes)) - order.begin()].getDenseSize();
    if (axis < 0 || axis >= std::ssize(shape) || size < 1 || size > sizes[axis])
      return malformed();
    sizes.push_back(size);
    strides.push_back(int64_t{strides[axis]});
    sizes[axis] /= size;
    strides[axis] *= size;
  }

  Ints positions = {0};
  for (auto [axis, level] : llvm::zip(order, levels)) {
    ArrayRef<int32_t> segments = level.getSegments(), indices = level.getIndices();
    bool isSparse = level.getIsSparse();
    if (isSparse && (segments.size() != positions.size() + 1 || !llvm::is_sorted(segments) ||
                     segments.front() < 0 || segments.back() > std::ssize(indices)))
      return malformed();
    Ints next;
    for (auto [parent, position] : llvm::enumerate(positions)) {
      for (int64_t i = isSparse ? segments[parent] : 0;
           i < (isSparse ? segments[parent + 1] : sizes[axis]); ++i) {
        int64_t index = isSparse ? indices[i] : i;
        if (index < 0 || index >= sizes[axis])
          return malformed();
        next.push_back(position + index * strides[axis]);
      }
    }
    positions = std::move(next);
  }
  return positions;
}

static Computed expand(TableOp op, const BuiltinCall &call) {
  std::optional<Tensor> elements = toTensor(op->getAttr("compressed_data"));
  std::optional<Shape> shape = findShape(op.getResult());
  if (!elements || !shape || !checkedElementCount(*shape) ||
      sizeOf(elements->dtype()) != sizeOf(call.dtype()))
    return {};
  Ints positions = SKERRY_TRY(locateElements(op.get<SparsityParameterAttr>("s_param"), *shape));
  if (std::ssize(positions) != elements->count())
    return fail("its sparse format has places for {0} elements, not {1}", positions.size(),
                elements->count());
  return kernels::replaceRows(Tensor::zeros(call.dtype(), {elementCount(*shape), 1}), positions,
                              *elements)
      .reshaped(*shape);
}

static Computed passOn(DensifyOp, const BuiltinCall &call) { return call.operands[0]; }

void addStorageKernels(Builtins &table) {
  table.add<QuantizeOp, DequantizeOp>(requantize);
  table.moving.add<PseudoSparseConstOp, PseudoSparseQconstOp>(expand);
  table.moving.add(passOn);
}

} // namespace skerry::reference
