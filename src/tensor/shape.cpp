#include "tensor/shape.h"

#include "llvm/ADT/StringExtras.h"

namespace skerry {

std::optional<int64_t> checkedElementCount(ArrayRef<int64_t> shape) {
  // An empty axis does not excuse the others: strides are products of them.
  int64_t count = 1;
  for (int64_t size : shape)
    if (size < 0 || llvm::MulOverflow(count, std::max<int64_t>(size, 1), count) ||
        count > kMaxElements)
      return std::nullopt;
  return llvm::is_contained(shape, 0) ? 0 : count;
}

int64_t elementCount(ArrayRef<int64_t> shape) { return llvm::product_of(shape); }

Ints stridesOf(ArrayRef<int64_t> shape) {
  Ints strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;)
    strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

std::optional<int64_t> normalizeAxis(int64_t axis, int64_t rank) {
  if (axis < -rank || axis >= rank)
    return std::nullopt;
  return fromFront(axis, rank);
}

std::optional<Ints> normalizeAxes(ArrayRef<int64_t> axes, int64_t rank) {
  if (!llvm::all_of(axes, [&](int64_t axis) { return normalizeAxis(axis, rank).has_value(); }))
    return std::nullopt;
  Ints present = axesBetween(0, rank);
  llvm::erase_if(present, [&](int64_t axis) {
    return !llvm::is_contained(axes, axis) && !llvm::is_contained(axes, axis - rank);
  });
  return present;
}

std::string formatShape(ArrayRef<int64_t> shape) {
  auto show = [](int64_t size) { return size == kDynamicDim ? "?" : std::to_string(size); };
  return "[" + llvm::join(llvm::map_range(shape, show), ",") + "]";
}

} // namespace skerry
