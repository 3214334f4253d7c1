// Quantized `tfl` ops run on the float32 kernels. Layers and pools round as XNNPACK's integer
// kernels do. Any other op is computed on real numbers, and may differ from LiteRT by a step here
// and there.
#include "dialects/tfl/builtin.h"
#include "dialects/tfl/quantize_pairs.h"
#include "eval/builtins.h"
#include "kernels/elementwise.h"
#include "kernels/parallel.h"

namespace skerry {

using eval::BuiltinCall;
using eval::Builtins;
using eval::Computed;

/// The grid of `value`, which has a scale and the given `shape`.
static Expected<Grid> readGrid(Value value, ArrayRef<int64_t> shape) {
  Grid grid = gridOf(quantizedTypeOf(value));
  if (grid.axis && shape.size() == 1) // published files give a bias the axis of its filter
    grid.axis = 0;
  if (grid.axis &&
      (*grid.axis >= std::ssize(shape) || shape[*grid.axis] != std::ssize(grid.scales)))
    return fail("a tensor does not have a scale for each channel");
  return grid;
}

static Tensor roundTo(const Grid &grid, DType dtype, const Tensor &real) {
  return kernels::materialize(kernels::quantize(real, grid, dtype));
}

bool eval::hasScale(Value value) { return quantizedTypeOf(value) != nullptr; }

Expected<Tensor> decode(Value value, const Tensor &stored) {
  if (!eval::hasScale(value))
    return stored;
  return kernels::dequantize(stored, SKERRY_TRY(readGrid(value, stored.shape())));
}

Expected<Tensor> encode(Value value, const Tensor &real) {
  if (!eval::hasScale(value) || real.dtype() != DType::F32)
    return real;
  return roundTo(SKERRY_TRY(readGrid(value, real.shape())), storedTypeOf(value), real);
}

static Computed runOnFloats(const Builtins::Function &kernel, const BuiltinCall &call,
                            ArrayRef<Tensor> operands, kernels::Bounds bounds) {
  SmallVector<DType, 1> types(call.resultTypes);
  for (auto [dtype, result] : llvm::zip(types, call.op->getResults()))
    dtype = eval::hasScale(result) ? DType::F32 : dtype;
  return kernel(TableOp(call.op), {{call.op, operands, types, /*isFolding=*/false}, bounds});
}

static Computed computeOnReals(const Builtins::Function &kernel, const BuiltinCall &call,
                               const tfl::Builtin *builtin) {
  SmallVector<Value> outputs(call.op->getResults());
  Tensors operands;
  for (auto [use, stored] : llvm::zip(call.op->getOpOperands(), call.operands)) {
    operands.push_back(SKERRY_TRY(decode(use.get(), stored)));
    if (builtin && builtin->isState(use))
      outputs.push_back(use.get());
  }
  Computed computed = runOnFloats(kernel, call, operands, call.bounds);
  for (auto [tensor, output] : llvm::zip(computed.tensors, outputs))
    tensor = SKERRY_TRY(encode(output, tensor));
  return computed;
}

/// The grid of the op's result, for numbers that count its steps, and cut to its activation.
static Expected<Grid> readStepGrid(const BuiltinCall &call) {
  Grid grid = SKERRY_TRY(readGrid(call.op->getResult(0), {}));
  Ints bounds = kernels::toInts(
      roundTo(grid, call.dtype(), Tensor::vector<float>({call.bounds.low, call.bounds.high})));
  grid.scales = {1};
  grid.lowest = bounds[0];
  grid.highest = bounds[1];
  return grid;
}

/// A pool rounds the stored integers, whatever their zero point.
static Computed poolIntegers(const Builtins::Function &kernel, const BuiltinCall &call) {
  Grid grid = SKERRY_TRY(readStepGrid(call));
  grid.zeroPoints = {0};
  return runOnFloats(kernel, call, kernels::cast(call.operands[0], DType::F32), {})
      .then([&](const Tensor &pooled) { return roundTo(grid, call.dtype(), pooled); });
}

/// A convolution or a dense layer sums whole numbers, which float32 holds exactly up to 2^24, and
/// scales each sum once. The scale that the bias states plays no part.
static Computed sumIntegers(const Builtins::Function &kernel, const BuiltinCall &call,
                            const tfl::Builtin &builtin) {
  Tensors operands(call.operands);
  Tensor factors = Tensor::scalar(1.0F);
  for (auto [index, value, operand] : llvm::enumerate(call.op->getOperands(), operands)) {
    if (!eval::hasScale(value))
      continue;
    bool isBias = std::cmp_equal(index, builtin.bias),
         isWeights = std::cmp_equal(index, builtin.weights);
    Grid grid = SKERRY_TRY(readGrid(value, operand.shape()));
    if (grid.scales.size() > 1 && !isBias && (!isWeights || grid.axis != builtin.channelAxis))
      return computeOnReals(kernel, call, &builtin);
    if (!isBias)
      factors = applyToFloats(kernels::Binary::Mul, factors,
                              kernels::cast(Tensor::vector<double>(grid.scales), DType::F32));
    llvm::fill(grid.scales, 1);
    operand = kernels::dequantize(operand, grid);
  }
  auto step = static_cast<float>(SKERRY_TRY(readGrid(call.op->getResult(0), {})).scales.front());
  factors = applyToFloats(kernels::Binary::Div, factors, Tensor::scalar(step));
  Grid grid = SKERRY_TRY(readStepGrid(call));
  return runOnFloats(kernel, call, operands, {}).then([&](const Tensor &sums) {
    return roundTo(
        grid, call.dtype(),
        applyToFloats(kernels::Unary::Round, applyToFloats(kernels::Binary::Mul, sums, factors)));
  });
}

Computed eval::computeQuantized(const Builtins::Function &kernel, const BuiltinCall &call) {
  Operation *op = call.op;
  const tfl::Builtin *builtin = tfl::Builtin::of(op);
  if (op->getNumResults() != 1 || !hasScale(op->getResult(0)))
    return computeOnReals(kernel, call, builtin);
  if (isa<tfl::AveragePool2DOp, tfl::MaxPool2DOp>(op) && hasScale(op->getOperand(0)))
    return poolIntegers(kernel, call);
  bool isIntegerLayer =
      builtin && builtin->bias >= 0 &&
      llvm::all_of(op->getOperands().drop_front(isa<tfl::TransposeConvOp>(op)),
                   [](Value operand) { return hasScale(operand) || tfl::isOmitted(operand); });
  return isIntegerLayer ? sumIntegers(kernel, call, *builtin)
                        : computeOnReals(kernel, call, builtin);
}

} // namespace skerry
