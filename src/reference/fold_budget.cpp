#include "reference/fold_budget.h"

#include "llvm/ADT/SmallPtrSet.h"

namespace skerry::reference {

/// Results may be this much larger than the operands, which a cast from int8 to float32 is.
constexpr size_t kMostGrowthFactor = 4;
constexpr size_t kMostGrowthBytes = size_t{256} << 10;

/// Past this size, results may hardly gain elements, or a chain of ops could keep doubling them.
constexpr size_t kLargeBytes = size_t{32} << 20;

/// A few bytes of a file can describe a far larger constant than fits into memory.
constexpr size_t kMostOperandBytes = size_t{2} << 30;

constexpr double kMostMultiplications = 4e9;

bool isWithinBudget(const Call &call) {
  size_t operandBytes = 0, resultBytes = 0;
  int64_t distinctElements = 0, resultElements = 0;
  llvm::SmallPtrSet<const Storage *, 4> seen;
  for (const Tensor &operand : call.operands) {
    operandBytes += std::min(operand.byteSize(), kMostOperandBytes + 1);
    if (operandBytes <= kMostOperandBytes && seen.insert(operand.storage().get()).second)
      distinctElements += operand.count();
  }
  for (auto [dtype, shape] : llvm::zip(call.resultTypes, call.resultShapes)) {
    resultBytes += elementCount(shape) * sizeOf(dtype);
    resultElements += elementCount(shape);
  }
  return !llvm::is_contained(call.resultTypes, DType::Variant) &&
         operandBytes <= kMostOperandBytes &&
         resultBytes <= kMostGrowthFactor * operandBytes + kMostGrowthBytes &&
         (resultBytes <= kLargeBytes || resultElements <= distinctElements + distinctElements / 2);
}

bool isQuickToFold(const Call &call, double perElement) {
  return static_cast<double>(elementCount(call.shape())) * perElement <= kMostMultiplications;
}

} // namespace skerry::reference
