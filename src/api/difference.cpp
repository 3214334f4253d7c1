#include "api/difference.h"

#include "kernels/cast.h"
#include "support/error.h"
#include "support/text.h"

#include <cmath>

namespace skerry {

/// Rounding noise around an output of all zeros is no error.
constexpr double kLeastScale = 1e-3;

static Difference unlike(std::string what) {
  return {INFINITY, INFINITY, INFINITY, false, std::move(what)};
}

static Tensor toDoubles(const Tensor &tensor) {
  if (!kComplex.contains(tensor.dtype()))
    return kernels::cast(tensor, DType::F64);
  return toDoubles({tensor.dtype() == DType::C64 ? DType::F32 : DType::F64, 2 * tensor.count(),
                    tensor.storage()});
}

Difference Difference::between(const Tensor &expected, const Tensor &actual) {
  if (expected.dtype() != actual.dtype() || expected.shape() != actual.shape())
    return unlike(formatted("it is {0}{1} instead of {2}{3}", nameOf(actual.dtype()),
                            formatShape(actual.shape()), nameOf(expected.dtype()),
                            formatShape(expected.shape())));
  if (expected.dtype() == DType::String)
    for (auto [right, given] : llvm::zip(expected.values<StringRef>(), actual.values<StringRef>()))
      if (right != given)
        return unlike(formatted("it has {0} instead of {1}", quote(given), quote(right)));
  if (!kernels::isCastable(expected.dtype()) && !kComplex.contains(expected.dtype()))
    return {};

  Difference difference{.isWhole = !kFloats.contains(expected.dtype()) &&
                                   !kComplex.contains(expected.dtype())};
  Tensor rights = toDoubles(expected), givens = toDoubles(actual);
  double peak = kLeastScale, energy = 0, noise = 0;
  for (auto [right, given] : llvm::zip(rights.values<double>(), givens.values<double>())) {
    if (std::isfinite(right)) {
      peak = std::max(peak, std::abs(right));
      energy += right * right;
    }
    if (right == given || (std::isnan(right) && std::isnan(given)))
      continue;
    double gap = std::isnan(right - given) ? INFINITY : std::abs(right - given);
    difference.largest = std::max(difference.largest, gap);
    noise += gap * gap;
  }
  if (difference.largest == 0 && sizeOf(expected.dtype()) == 8 && difference.isWhole &&
      expected.bytes() != actual.bytes())
    difference.largest = 1; // too little for a double to show
  difference.ofPeak = difference.largest / peak;
  difference.ofEnergy = std::sqrt(noise / std::max(energy, kLeastScale * kLeastScale));
  return difference;
}

} // namespace skerry
