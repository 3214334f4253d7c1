#include "backends/xla/resources/refinement.h"

#include "dialects/tf_type/compatibility.h"

#include <numeric>

namespace skerry::xla {

/// Leaves a type that is no handle as it is.
static Type withAllContents(Type type, ArrayRef<TensorType> contents) {
  return isa<tf_type::NamedType>(getElementTypeOrSelf(type)) ? withSubtypes(type, contents) : type;
}

Type withContents(Type handle, Type contents) {
  return withAllContents(handle, cast<TensorType>(contents));
}

Type mergeTypes(Type type, Type other) {
  Type merged = refineType(type, other);
  ArrayRef<TensorType> own = getSubtypes(type), known = getSubtypes(other);
  if (known.empty() || own == known || toDType(type) != toDType(other))
    return merged;
  SmallVector<TensorType> contents(own.empty() ? known : own);
  for (auto [mine, theirs] : llvm::zip(contents, known))
    mine = cast<TensorType>(mergeTypes(mine, theirs));
  return withAllContents(merged, contents);
}

static Type joinTypes(Type left, Type right) {
  if (left == right)
    return left;
  if (!left || !isa<TensorType>(left) || !isa<TensorType>(right) || !toDType(left) ||
      toDType(left) != toDType(right))
    return nullptr;

  std::optional<Shape> shape;
  auto one = dyn_cast<RankedTensorType>(left), other = dyn_cast<RankedTensorType>(right);
  if (one && other && one.getRank() == other.getRank()) {
    shape.emplace();
    for (auto [size, otherSize] : llvm::zip(one.getShape(), other.getShape()))
      shape->push_back(size == otherSize ? size : kDynamicDim);
  }
  SmallVector<TensorType> contents;
  for (auto [mine, theirs] : llvm::zip(getSubtypes(left), getSubtypes(right)))
    contents.push_back(cast_if_present<TensorType>(joinTypes(mine, theirs)));
  if (llvm::is_contained(contents, nullptr) ||
      getSubtypes(left).size() != getSubtypes(right).size())
    contents.clear();
  return withAllContents(makeTensorType(shape, getElementTypeOrSelf(left)), contents);
}

Type findCommonType(TypeRange types) {
  return types.empty() ? nullptr
                       : std::accumulate(types.begin(), types.end(), types.front(), joinTypes);
}

} // namespace skerry::xla
