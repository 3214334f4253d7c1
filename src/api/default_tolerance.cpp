#include "api/default_tolerance.h"

#include "dialects/tf/ops.h"
#include "dialects/tf_type/types.h"

namespace skerry {

constexpr double kFloat32 = 1e-3, kFloat16 = 0.02, kIntegerWeights = 0.15,
                 kIntegerActivations = 0.25;

static double findLimit(Value value) {
  DType dtype = toDType(value.getType()).value_or(DType::F32);
  if (dtype == DType::F16 || dtype == DType::BF16)
    return kFloat16;
  if (!isQuantized(dtype))
    return kFloat32;
  Operation *source = value.getDefiningOp();
  bool isWeight = source && source->getNumOperands() == 0;
  bool isCoarse = dtype == DType::QI4 || (!isWeight && sizeOf(dtype) == 1);
  return isCoarse ? kIntegerActivations : kIntegerWeights;
}

Tolerance findDefaultTolerance(ModuleOp reference, ModuleOp candidate) {
  double limit = kFloat32;
  for (ModuleOp module : {reference, candidate})
    module.walk([&](Operation *op) {
      for (Value value : llvm::concat<Value>(op->getOperands(), op->getResults()))
        limit = std::max(limit, findLimit(value));
    });
  return {limit, /*isLossy=*/limit > kFloat32};
}

} // namespace skerry
