// Counts an op's arithmetic, weights and elements, and prices them by the target's table.
#include "targets/run_time.h"

#include "analysis/activation_memory.h"
#include "analysis/arithmetic_count.h"
#include "dialects/tf_type/types.h"
#include "dialects/tfl/builtin.h"
#include "targets/target.h"

namespace skerry {

/// Stands in for a batch, a sequence's length or a picture's side.
constexpr int64_t kDynamicSize = 16;

static double countElements(Value value) {
  if (!isRanked(value))
    return 0;
  double count = 1;
  for (int64_t size : shapeOf(value))
    count *= static_cast<double>(size == kDynamicDim ? kDynamicSize : size);
  return count;
}

static Precision findPrecision(Value weights, Value result) {
  if (!isQuantized(dtypeOf(result)))
    return isQuantized(dtypeOf(weights)) ? Precision::Hybrid : Precision::Float;
  return dtypeOf(result) == DType::QI16 ? Precision::Int16 : Precision::Int8;
}

static Cost findLayerCost(const Costs &costs, TableOp op, const tfl::Builtin &builtin,
                          Precision precision) {
  auto fits = [&](const LayerCost &row) {
    return row.precision == precision && row.code.value_or(builtin.code) == builtin.code &&
           (!row.applies || row.applies(op));
  };
  return llvm::find_if(costs.layers, fits)->cost;
}

double estimateNanoseconds(Operation *op) {
  const tfl::Builtin *builtin = tfl::Builtin::of(op);
  if (!builtin || op->getNumResults() == 0 || op->getNumRegions() > 0 ||
      isKnownAtLoad(op->getResult(0)))
    return 0;
  const Target &target = Target::of(op);
  const Costs &costs = target.costs;
  auto kernel = target.delegate.findObstacle(op) ? &Cost::builtin : &Cost::delegated;
  Value result = op->getResult(0);

  auto arithmetic = static_cast<double>(countArithmetic(op, kDynamicSize).value_or(0));
  if (builtin->weights >= 0 && arithmetic > 0) {
    auto weightBytes = static_cast<double>(sizeInMemory(op->getOperand(builtin->weights)));
    Precision precision = findPrecision(op->getOperand(builtin->weights), result);
    return arithmetic * findLayerCost(costs, TableOp(op), *builtin, precision).*kernel +
           weightBytes * costs.weightByte + countElements(result) * costs.floatElement.*kernel;
  }
  if (builtin->movesData || builtin->scales == tfl::Scales::Same)
    return countElements(result) * costs.movedElement.*kernel;

  double elements = countElements(result);
  for (Value operand : op->getOperands())
    if (!isKnownAtLoad(operand))
      elements = std::max(elements, countElements(operand));
  // Converting to or from floats is as quick as float arithmetic, and rescaling integers is not.
  bool rescales = isQuantized(dtypeOf(result)) && op->getNumOperands() > 0 &&
                  isQuantized(dtypeOf(op->getOperand(0)));
  return elements * (rescales ? costs.integerElement : costs.floatElement).*kernel;
}

double estimateSumNanoseconds(Operation *op, Precision precision) {
  Cost cost = findLayerCost(Target::of(op).costs, TableOp(op), *tfl::Builtin::of(op), precision);
  return static_cast<double>(countArithmetic(op, kDynamicSize).value_or(0)) * cost.delegated;
}

} // namespace skerry
