#include "analysis/xnnpack.h"

#include "dialects/tf_type/constants.h"
#include "dialects/tfl/builtin.h"
#include "dialects/tfl/ops.h"

namespace skerry {

using Code = tflite::BuiltinOperator;

/// For an operator that XNNPACK has, the one operand that may be computed, or `kAll`.
constexpr int kAll = -1;
static std::optional<int> findComputedOperand(Code code) {
  using enum tflite::BuiltinOperator;
  switch (code) {
  case ABS:
  case ADD:
  case AVERAGE_POOL_2D:
  case BATCH_MATMUL:
  case CEIL:
  case CONCATENATION:
  case COS:
  case DEPTH_TO_SPACE:
  case DEQUANTIZE:
  case DIV:
  case ELU:
  case EXP:
  case FLOOR:
  case GELU:
  case HARD_SWISH:
  case LEAKY_RELU:
  case LOG:
  case LOGISTIC:
  case MAX_POOL_2D:
  case MAXIMUM:
  case MINIMUM:
  case MUL:
  case NEG:
  case PRELU:
  case QUANTIZE:
  case RELU:
  case RELU_N1_TO_1:
  case RELU6:
  case ROUND:
  case RSQRT:
  case SIN:
  case SOFTMAX:
  case SPACE_TO_DEPTH:
  case SQRT:
  case SQUARE:
  case SQUARED_DIFFERENCE:
  case SUB:
  case TANH:
    return kAll;
  case CONV_2D:
  case DEPTHWISE_CONV_2D:
  case EXPAND_DIMS:
  case FULLY_CONNECTED:
  case MEAN:
  case PAD:
  case REDUCE_MAX:
  case REDUCE_MIN:
  case RESHAPE:
  case RESIZE_BILINEAR:
  case SLICE:
  case STRIDED_SLICE:
  case SUM:
  case TRANSPOSE:
    return 0;
  case SPLIT:
    return 1;
  case TRANSPOSE_CONV:
    return 2;
  default:
    return std::nullopt;
  }
}

/// XNNPACK unpacks weights once, when the model is loaded.
static bool isFixed(Value value) {
  Operation *source = value.getDefiningOp();
  while (isa_and_present<tfl::DequantizeOp, tfl::DensifyOp>(source))
    source = source->getOperand(0).getDefiningOp();
  return source && source->getNumOperands() == 0 && !tfl::Builtin::of(source);
}

static bool hasSupportedOptions(TableOp op, Code code) {
  auto allOf = [&](unsigned operand, auto holds) {
    return llvm::all_of(findInts(op->getOperand(operand)).value_or(Ints()), holds);
  };
  bool isFloat = toDType(op->getResult(0).getType()) == DType::F32;
  switch (code) {
  case Code::SOFTMAX:
    return isFloat && op->getAttrOfType<FloatAttr>("beta").getValueAsDouble() == 1;
  case Code::AVERAGE_POOL_2D:
  case Code::MAX_POOL_2D:
    return (isFloat || code == Code::MAX_POOL_2D) &&
           op.get<int64_t>("stride_h") <= op.get<int64_t>("filter_height") &&
           op.get<int64_t>("stride_w") <= op.get<int64_t>("filter_width");
  case Code::CONCATENATION:
    return op->getNumOperands() >= 2 && op->getNumOperands() <= 5;
  case Code::SPLIT:
    return op->getNumResults() >= 2 && op->getNumResults() <= 4;
  case Code::SLICE:
    return allOf(2, [](int64_t size) { return size > 0; });
  case Code::STRIDED_SLICE:
    return allOf(3, [](int64_t stride) { return stride == 1; }) &&
           !op.get<int64_t>("shrink_axis_mask") && !op.get<int64_t>("ellipsis_mask") &&
           !op.get<int64_t>("new_axis_mask");
  default:
    return true;
  }
}

StringRef findXnnpackObstacle(Operation *op) {
  const tfl::Builtin *builtin = tfl::Builtin::of(op);
  if (op->getNumResults() == 1 && isFixed(op->getResult(0)))
    return "";
  std::optional<int> computed = builtin ? findComputedOperand(builtin->code) : std::nullopt;
  if (!computed)
    return "XNNPACK has no such op";
  SmallVector<Value> data(op->getResults());
  for (auto [index, operand] : llvm::enumerate(op->getOperands()))
    if (*computed == kAll || std::cmp_equal(*computed, index))
      data.push_back(operand);
    else if (!isFixed(operand))
      return "its weights or parameters are computed";
  constexpr DTypeSet kTypes = {DType::F32, DType::QI8, DType::QU8};
  for (Value value : data) {
    if (!kTypes.contains(toDType(value.getType()).value_or(DType::Variant)))
      return "its tensors are neither float32 nor 8-bit quantized";
    if (isRanked(value) && rankOf(value) > tfl::kHighestRankInXnnpack)
      return "its rank is too high";
  }
  return hasSupportedOptions(TableOp(op), builtin->code) ? "" : "XNNPACK lacks this form of it";
}

} // namespace skerry
