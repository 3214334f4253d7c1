// A quantized op is evaluated in float32 between its operands' scales and its results'. LiteRT's
// integer kernels differ from that by a step here and there, as they do among themselves.
#include "eval/builtins.h"

#include "dialects/tfl/builtin.h"
#include "kernels/affine.h"
#include "kernels/elementwise.h"

#include "llvm/ADT/StringSwitch.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"

namespace skerry {

using eval::Builtins;
using eval::Computed;

/// Applies a conversion of the code in the type of `value`, if it has one.
static Expected<Tensor> recode(Value value, const Tensor &tensor,
                               Tensor (kernels::AffineCode::*convert)(const Tensor &) const) {
  auto type = dyn_cast<quant::QuantizedType>(getElementTypeOrSelf(value));
  if (auto whole = dyn_cast_if_present<quant::UniformQuantizedType>(type))
    return (kernels::AffineCode{whole.getScale(), whole.getZeroPoint(), 0, storedTypeOf(value),
                                type.getStorageTypeMin(), type.getStorageTypeMax()}.*
            convert)(tensor);
  auto perAxis = dyn_cast_if_present<quant::UniformQuantizedPerAxisType>(type);
  if (!perAxis)
    return tensor;
  // Published files give a bias the axis of its filter.
  int64_t axis = tensor.rank() == 1 ? 0 : perAxis.getQuantizedDimension();
  if (axis >= tensor.rank() || tensor.shape()[axis] != std::ssize(perAxis.getScales()))
    return fail("a tensor does not have a scale for each channel");
  return (kernels::AffineCode{perAxis.getScales(), perAxis.getZeroPoints(), axis,
                              storedTypeOf(value), type.getStorageTypeMin(),
                              type.getStorageTypeMax()}.*
          convert)(tensor);
}

Expected<Tensor> decode(Value value, const Tensor &stored) {
  return recode(value, stored, &kernels::AffineCode::decode);
}

Expected<Tensor> encode(Value value, const Tensor &real) {
  return real.dtype() == DType::F32 ? recode(value, real, &kernels::AffineCode::encode) : real;
}

static const Builtins &allBuiltins() {
  static const Builtins all = [] {
    Builtins table;
    eval::addCounterparts(table);
    eval::addCustomKernels(table);
    eval::addLayerKernels(table);
    eval::addRecurrentKernels(table);
    eval::addStorageKernels(table);
    return table;
  }();
  return all;
}

static bool hasScale(Value value) { return isa<quant::QuantizedType>(getElementTypeOrSelf(value)); }

static std::optional<kernels::Bounds> findBounds(TableOp op) {
  using kernels::Bounds;
  return llvm::StringSwitch<std::optional<Bounds>>(
             op.get<StringRef>("fused_activation_function", "NONE"))
      .Case("NONE", Bounds())
      .Case("RELU", Bounds{.low = 0})
      .Case("RELU6", Bounds{0, 6})
      .Case("RELU_N1_TO_1", Bounds{-1, 1})
      .Default(std::nullopt);
}

kernels::Bounds eval::boundsOf(TableOp op) { return findBounds(op).value_or(kernels::Bounds()); }

Builtins::Function eval::activated(const Builtins::Function &kernel) {
  return [=](TableOp op, const Invocation &call) {
    kernels::Bounds bounds = boundsOf(op);
    return kernel(op, call).then([&](const Tensor &result) {
      return std::isinf(bounds.low) ? result : kernels::clamp(result, bounds);
    });
  };
}

/// Runs `kernel` on real numbers, and rounds what it gives to the scales of the op's results.
static Computed computeOnReals(const Builtins::Function &kernel, const eval::Invocation &call,
                               bool needsFloats) {
  Operation *op = call.op;
  const tfl::Builtin *builtin = tfl::Builtin::of(op);
  SmallVector<Value> outputs(op->getResults());
  Tensors operands;
  for (auto [use, stored] : llvm::zip(op->getOpOperands(), call.operands)) {
    operands.push_back(SKERRY_TRY(decode(use.get(), stored)));
    if (builtin && builtin->isState(use))
      outputs.push_back(use.get());
    // Only a shape is not a number of the layer's.
    bool isShape =
        use.getOperandNumber() == 0 && isa<tfl::TransposeConvOp, tfl::Conv3DTransposeOp>(op);
    if (needsFloats && !isShape && operands.back().dtype() != DType::F32)
      return {};
  }
  SmallVector<DType, 1> types(call.resultTypes);
  for (auto [dtype, result] : llvm::zip(types, outputs))
    dtype = hasScale(result) ? DType::F32 : dtype;
  Computed computed = kernel(TableOp(op), {op, operands, types, call.isFolding});
  for (auto [tensor, output] : llvm::zip(computed.tensors, outputs))
    tensor = SKERRY_TRY(encode(output, tensor));
  return computed;
}

/// A constant replaces a result, so it must have the shape that the result declares.
static Computed fitToDeclaredTypes(Operation *op, Computed computed) {
  for (auto [tensor, result] : llvm::zip(computed.tensors, op->getResults())) {
    std::optional<Shape> declared = findShape(result);
    if (declared && checkedElementCount(*declared) == tensor.count())
      tensor = tensor.reshaped(*declared);
    if (tensor.dtype() != dtypeOf(result) ||
        (declared && failed(verifyCompatibleShape(*declared, tensor.shape()))))
      return {};
  }
  return computed;
}

Computed eval::computeBuiltin(const Invocation &call) {
  TableOp op(call.op);
  auto moving = allBuiltins().moving.find(op), plain = allBuiltins().find(op);
  if (call.isFolding) {
    if ((moving.empty() && plain.empty()) || op.getSpec().has(OpSpec::NoFold) ||
        op.getSpec().has(OpSpec::Stateful) || !findBounds(op) ||
        llvm::any_of(op->getOperands(), hasScale) || llvm::any_of(op->getResults(), hasScale))
      return {};
    return fitToDeclaredTypes(op, (moving.empty() ? plain : moving).front()(op, call));
  }
  if (!moving.empty())
    return moving.front()(op, call);
  auto layer = allBuiltins().layers.find(op);
  if (layer.empty() && plain.empty())
    return {};
  return computeOnReals((layer.empty() ? plain : layer).front(), call, !layer.empty());
}

} // namespace skerry
