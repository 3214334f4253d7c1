// Shapes and axes as lists of integers, and the arithmetic on them.
#pragma once

#include "support/llvm.h"

#include <limits>
#include <optional>
#include <string>

namespace skerry {

/// Sizes, axes, strides and the like: one integer per axis.
using Ints = SmallVector<int64_t, 6>;
using Shape = Ints;

/// The size of an axis that is known only at run time. MLIR uses the same value.
constexpr int64_t kDynamicDim = std::numeric_limits<int64_t>::min();

/// TensorFlow's own limit.
constexpr int64_t kMaxRank = 254;

/// Far above any real tensor, and low enough that sizes in bytes cannot overflow.
constexpr int64_t kMaxElements = int64_t{1} << 48;

/// The product of `shape`, or nothing if a size is dynamic or negative or the product is too large.
std::optional<int64_t> checkedElementCount(ArrayRef<int64_t> shape);

/// The product of a shape that is known to be valid.
int64_t elementCount(ArrayRef<int64_t> shape);

/// The distance in elements between neighbours along each axis, in row-major order.
Ints stridesOf(ArrayRef<int64_t> shape);

/// `axis` counted from the front, or nothing if it is outside [-rank, rank).
std::optional<int64_t> normalizeAxis(int64_t axis, int64_t rank);

/// The same for a list, which comes back in order and with each axis once.
std::optional<Ints> normalizeAxes(ArrayRef<int64_t> axes, int64_t rank);

/// Axes that are known to be in range, counted from the front.
inline int64_t fromFront(int64_t axis, int64_t rank) { return axis < 0 ? axis + rank : axis; }
inline Ints fromFront(ArrayRef<int64_t> axes, int64_t rank) {
  return Ints(llvm::map_range(axes, [&](int64_t axis) { return fromFront(axis, rank); }));
}

/// "[?,224,224,3]".
std::string formatShape(ArrayRef<int64_t> shape);

/// `items[order[0]], items[order[1]], ...`
template <typename Items>
auto permuted(const Items &items, ArrayRef<int64_t> order) {
  SmallVector<std::remove_cvref_t<decltype(items[0])>, 6> result;
  for (int64_t index : order)
    result.push_back(items[index]);
  return result;
}

/// `first, first + 1, ..., last - 1`
inline Ints axesBetween(int64_t first, int64_t last) {
  auto axes = llvm::seq(first, last);
  return {axes.begin(), axes.end()};
}

} // namespace skerry
