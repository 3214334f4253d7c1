#include "api/default_tolerance.h"

#include "dialects/tf_type/types.h"

namespace skerry {

constexpr double kFloat32 = 1e-3, kFloat16 = 0.04;

/// On made-up inputs, rounding to integers gives trained networks this much noise. It hardly
/// changes the size of their outputs.
constexpr double kQuantized = 0.25, kQuantizedGain = 0.1;

static double findLimit(Value value) {
  DType dtype = toDType(value.getType()).value_or(DType::F32);
  if (isQuantized(dtype))
    return kQuantized;
  return dtype == DType::F16 || dtype == DType::BF16 ? kFloat16 : kFloat32;
}

Tolerance findDefaultTolerance(ModuleOp reference, ModuleOp candidate, bool wasQuantized) {
  double limit = wasQuantized ? kQuantized : kFloat32;
  for (ModuleOp module : {reference, candidate})
    module.walk([&](Operation *op) {
      for (Value value : llvm::concat<Value>(op->getOperands(), op->getResults()))
        limit = std::max(limit, findLimit(value));
    });
  return {limit, /*isLossy=*/limit > kFloat32, limit == kQuantized ? kQuantizedGain : INFINITY};
}

} // namespace skerry
