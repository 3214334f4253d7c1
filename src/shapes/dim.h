// Symbolic dimensions: their arithmetic, unification and broadcasting.
#pragma once

#include "tensor/shape.h"

#include <array>

namespace skerry {

/// An integer as far as it is known at compile time: a constant times a product of symbols, each of
/// which stands for a dynamic dimension. That is enough to see through the shape arithmetic that
/// frameworks emit around a reshape. Anything else is unknown.
class Dim {
public:
  /// `kDynamicDim` makes an unknown one.
  Dim(int64_t value = kDynamicDim) : factor(value) {}

  /// `id` is not 0.
  static Dim symbol(uint32_t id);

  bool isKnown() const { return factor != kDynamicDim; }
  bool isStatic() const { return isKnown() && symbols[0] == 0; }
  bool isNonNegative() const { return factor >= 0; }

  /// Whether int32 holds it, at the sizes that models have.
  bool fitsInt32() const { return isStatic() ? llvm::isInt<32>(factor) : llvm::isInt<22>(factor); }

  /// The number if it is static, and otherwise `kDynamicDim`.
  int64_t value() const { return isStatic() ? factor : kDynamicDim; }

  /// The id, if this is one symbol and no more.
  std::optional<uint32_t> asSymbol() const {
    return factor == 1 && symbols[0] != 0 && symbols[1] == 0 ? std::optional(symbols[0])
                                                             : std::nullopt;
  }

  /// Whether the two are equal at every size. Two unknown ones are not.
  bool operator==(const Dim &other) const {
    return isKnown() && factor == other.factor && symbols == other.symbols;
  }

  /// Whether the two differ at every size.
  bool contradicts(Dim other) const {
    return isStatic() && other.isStatic() && factor != other.factor;
  }

  friend Dim operator*(Dim left, Dim right);
  friend Dim operator+(Dim left, Dim right);
  friend Dim operator-(Dim left, Dim right) { return left + right * -1; }

  /// Rounds down.
  friend Dim operator/(Dim left, Dim right);

private:
  int64_t factor;
  std::array<uint32_t, 4> symbols = {}; // in falling order, padded with zeros
};

using Dims = SmallVector<Dim, 4>;

inline Dims toDims(ArrayRef<int64_t> shape) { return {shape.begin(), shape.end()}; }
Shape toShape(ArrayRef<Dim> dims);

Dim product(ArrayRef<Dim> dims);

/// The better known of two descriptions of one size; nothing if they contradict each other.
std::optional<Dim> unify(Dim left, Dim right);
std::optional<Dims> unify(ArrayRef<Dim> left, ArrayRef<Dim> right);

/// The shape that two shapes broadcast to; nothing if they cannot.
std::optional<Dims> broadcast(ArrayRef<Dim> left, ArrayRef<Dim> right);

} // namespace skerry
