// Quantized `tfl` ops run on the float32 kernels. Layers and pools round as XNNPACK's integer
// kernels do. Any other op is computed on real numbers, and may differ from LiteRT by a step here
// and there.
#include "dialects/tfl/builtin.h"
#include "eval/builtins.h"
#include "kernels/affine.h"
#include "kernels/elementwise.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"

namespace skerry {

using eval::BuiltinCall;
using eval::Builtins;
using eval::Computed;
using kernels::AffineCode;

/// The code of `value`, which has a scale and the given `shape`.
static Expected<AffineCode> readCode(Value value, ArrayRef<int64_t> shape) {
  auto type = cast<quant::QuantizedType>(getElementTypeOrSelf(value));
  AffineCode code{
      {}, {}, 0, storedTypeOf(value), type.getStorageTypeMin(), type.getStorageTypeMax()};
  if (auto whole = dyn_cast<quant::UniformQuantizedType>(type)) {
    code.scales = {whole.getScale()};
    code.zeroPoints = {whole.getZeroPoint()};
    return code;
  }
  auto perAxis = cast<quant::UniformQuantizedPerAxisType>(type);
  code.scales.assign(perAxis.getScales());
  code.zeroPoints.assign(perAxis.getZeroPoints());
  // Published files give a bias the axis of its filter.
  code.axis = shape.size() == 1 ? 0 : perAxis.getQuantizedDimension();
  if (code.axis >= std::ssize(shape) || shape[code.axis] != std::ssize(code.scales))
    return fail("a tensor does not have a scale for each channel");
  return code;
}

bool eval::hasScale(Value value) {
  return isa<quant::UniformQuantizedType, quant::UniformQuantizedPerAxisType>(
      getElementTypeOrSelf(value));
}

Expected<Tensor> decode(Value value, const Tensor &stored) {
  return eval::hasScale(value) ? SKERRY_TRY(readCode(value, stored.shape())).decode(stored)
                               : stored;
}

Expected<Tensor> encode(Value value, const Tensor &real) {
  return eval::hasScale(value) && real.dtype() == DType::F32
             ? SKERRY_TRY(readCode(value, real.shape())).encode(real)
             : real;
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

/// The code of the op's result, for numbers that count its steps and within its activation's
/// bounds.
static Expected<AffineCode> readStepCode(const BuiltinCall &call) {
  AffineCode code = SKERRY_TRY(readCode(call.op->getResult(0), {}));
  Ints bounds =
      kernels::toInts(code.encode(Tensor::vector<float>({call.bounds.low, call.bounds.high})));
  code.scales = {1};
  code.lowest = bounds[0];
  code.highest = bounds[1];
  return code;
}

/// A pool rounds the stored integers, whatever their zero point.
static Computed poolIntegers(const Builtins::Function &kernel, const BuiltinCall &call) {
  AffineCode code = SKERRY_TRY(readStepCode(call));
  code.zeroPoints = {0};
  return runOnFloats(kernel, call, kernels::cast(call.operands[0], DType::F32), {})
      .then([&](const Tensor &pooled) { return code.encode(pooled); });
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
    AffineCode code = SKERRY_TRY(readCode(value, operand.shape()));
    if (code.scales.size() > 1 && !isBias && (!isWeights || code.axis != builtin.channelAxis))
      return computeOnReals(kernel, call, &builtin);
    if (!isBias)
      factors = applyToFloats(kernels::Binary::Mul, factors,
                              kernels::cast(Tensor::vector<double>(code.scales), DType::F32));
    llvm::fill(code.scales, 1);
    operand = code.decode(operand);
  }
  auto step = static_cast<float>(SKERRY_TRY(readCode(call.op->getResult(0), {})).scales.front());
  factors = applyToFloats(kernels::Binary::Div, factors, Tensor::scalar(step));
  AffineCode code = SKERRY_TRY(readStepCode(call));
  return runOnFloats(kernel, call, operands, {}).then([&](const Tensor &sums) {
    return code.encode(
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
