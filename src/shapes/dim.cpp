#include "shapes/dim.h"

#include <numeric>

namespace skerry {

Dim Dim::symbol(uint32_t id) {
  Dim dim(1);
  dim.symbols[0] = id;
  return dim;
}

Dim operator*(Dim left, Dim right) {
  if (left == 0 || right == 0)
    return 0;
  Dim result;
  if (!left.isKnown() || !right.isKnown() ||
      llvm::MulOverflow(left.factor, right.factor, result.factor))
    return {};
  std::array<uint32_t, 2 * sizeof(Dim::symbols) / sizeof(uint32_t)> all;
  std::ranges::merge(left.symbols, right.symbols, all.begin(), std::greater());
  if (all[result.symbols.size()] != 0)
    return {};
  std::copy_n(all.begin(), result.symbols.size(), result.symbols.begin());
  return result;
}

Dim operator+(Dim left, Dim right) {
  if (left == 0 || right == 0)
    return left == 0 ? right : left;
  if (!left.isKnown() || !right.isKnown() || left.symbols != right.symbols ||
      llvm::AddOverflow(left.factor, right.factor, left.factor))
    return {};
  return left.factor == 0 || !left.isKnown() ? Dim(left.factor) : left;
}

Dim operator/(Dim left, Dim right) {
  if (!left.isKnown() || !right.isKnown() || right == 0)
    return {};
  if (left.isStatic() && right.isStatic())
    return llvm::divideFloorSigned(left.factor, right.factor);
  if (left.factor % right.factor != 0)
    return {};
  Dim result(left.factor / right.factor);
  ArrayRef<uint32_t> divisors = ArrayRef(right.symbols).take_until(std::logical_not());
  if (!std::ranges::includes(left.symbols, divisors, std::greater()))
    return {};
  std::ranges::set_difference(left.symbols, divisors, result.symbols.begin(), std::greater());
  return result;
}

Shape toShape(ArrayRef<Dim> dims) {
  return llvm::to_vector<6>(llvm::map_range(dims, std::mem_fn(&Dim::value)));
}

Dim product(ArrayRef<Dim> dims) {
  return std::accumulate(dims.begin(), dims.end(), Dim(1), std::multiplies());
}

std::optional<Dim> unify(Dim left, Dim right) {
  if (left.contradicts(right))
    return std::nullopt;
  return right.isStatic() || !left.isKnown() ? right : left;
}

std::optional<Dims> unify(ArrayRef<Dim> left, ArrayRef<Dim> right) {
  if (left.size() != right.size())
    return std::nullopt;
  Dims dims;
  for (auto [one, other] : llvm::zip(left, right)) {
    std::optional<Dim> dim = unify(one, other);
    if (!dim)
      return std::nullopt;
    dims.push_back(*dim);
  }
  return dims;
}

std::optional<Dims> broadcast(ArrayRef<Dim> left, ArrayRef<Dim> right) {
  if (left.size() < right.size())
    std::swap(left, right);
  Dims dims(left);
  for (auto [dim, other] : llvm::zip(llvm::reverse(dims), llvm::reverse(right))) {
    if (other == 1 || other == dim)
      continue;
    if (dim != 1 && dim.contradicts(other))
      return std::nullopt;
    if (dim == 1 || other.isStatic())
      dim = other;
    else if (!dim.isStatic())
      dim = Dim(); // either dynamic dimension may turn out to be 1
  }
  return dims;
}

} // namespace skerry
