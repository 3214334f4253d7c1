// The table of the target `gpu`: what LiteRT's GPU delegate takes, by its own check of
// compatibility (gpu_compatibility.cc), as TensorFlow 2.16 runs it.
#include "dialects/tf_type/constants.h"
#include "dialects/tfl/ops.h"
#include "targets/tables.h"

namespace skerry {
namespace {

using enum DType;
using enum tflite::BuiltinOperator;

bool hasRank3Or4(TableOp op) {
  Value input = op.getOperand(0);
  return isRanked(input) && rankOf(input) >= 3 && hasConstantParameters(op);
}

bool keepsAxes(TableOp slice) {
  return hasRank3Or4(slice) && !slice.get<int64_t>("shrink_axis_mask") &&
         !slice.get<int64_t>("new_axis_mask") && !slice.get<int64_t>("ellipsis_mask");
}

bool reflects(TableOp pad) {
  return hasRank3Or4(pad) && pad.get<tfl::MirrorPadAttr>("mode").getMode() == "REFLECT";
}

bool hasComputedInput(TableOp op) { return !isKnownAtLoad(op.getOperand(0)); }

bool hasConstantFilter(TableOp op) {
  return isKnownAtLoad(op.getOperand(1)) && isKnownAtLoad(op->getOperands().back());
}

bool isUsualDepthwise(TableOp op) {
  return hasConstantFilter(op) && multipliesAtMostOneChannel(op);
}

/// Whether one operand has the result's shape.
bool broadcastsOneWay(TableOp op) {
  Value result = op.getResult();
  auto isWhole = [&](Value operand) {
    return isRanked(operand) && shapeOf(operand) == shapeOf(result);
  };
  return isRanked(result) && llvm::any_of(op->getOperands(), isWhole);
}

bool castsToOrFromFloat(TableOp op) {
  return dtypeOf(op.getOperand(0)) == F32 || dtypeOf(op.getResult()) == F32;
}

// The delegate computes quantized operators in float.
constexpr DTypeSet kReal = {F32, QI8, QU8};

constexpr Kernel kKernels[] = {
    {ABS, kReal},
    {ADD, kReal, broadcastsOneWay},
    {AVERAGE_POOL_2D, kReal},
    {BATCH_MATMUL, kReal},
    {CAST, {F32, I32, Bool}, castsToOrFromFloat},
    {CONCATENATION, kReal},
    {CONV_2D, kReal, hasConstantFilter},
    {COS, kReal},
    {DEPTHWISE_CONV_2D, kReal, isUsualDepthwise},
    {DEPTH_TO_SPACE, kReal},
    {DEQUANTIZE, kReal},
    {DIV, kReal, broadcastsOneWay},
    {ELU, kReal},
    {EQUAL, kReal},
    {EXP, kReal},
    {FLOOR, kReal},
    {FLOOR_DIV, kReal},
    {FLOOR_MOD, kReal},
    {FULLY_CONNECTED, kReal, hasComputedInput},
    {GELU, kReal},
    {GREATER, kReal},
    {GREATER_EQUAL, kReal},
    {HARD_SWISH, kReal},
    {LEAKY_RELU, kReal},
    {LESS, kReal},
    {LESS_EQUAL, kReal},
    {LOG, kReal},
    {LOGICAL_AND, {Bool}},
    {LOGISTIC, kReal},
    {MAXIMUM, kReal, broadcastsOneWay},
    {MAX_POOL_2D, kReal},
    {MEAN, kReal, hasConstantParameters},
    {MINIMUM, kReal, broadcastsOneWay},
    {MIRROR_PAD, kReal, reflects},
    {MUL, kReal, broadcastsOneWay},
    {NEG, kReal},
    {NOT_EQUAL, kReal},
    {PACK, kReal},
    {PAD, kReal, hasRank3Or4},
    {PADV2, kReal, hasRank3Or4},
    {POW, kReal, broadcastsOneWay},
    {PRELU, kReal},
    {QUANTIZE, kReal},
    {REDUCE_MAX, kReal, hasConstantParameters},
    {REDUCE_MIN, kReal, hasConstantParameters},
    {REDUCE_PROD, kReal, hasConstantParameters},
    {RELU, kReal},
    {RELU6, kReal},
    {RELU_N1_TO_1, kReal},
    {RESHAPE, kReal, hasConstantParameters},
    {RESIZE_BILINEAR, kReal, hasConstantParameters},
    {RESIZE_NEAREST_NEIGHBOR, kReal, hasConstantParameters},
    {RSQRT, kReal},
    {SELECT_V2, kReal},
    {SIGN, kReal},
    {SIN, kReal},
    {SLICE, kReal, hasRank3Or4},
    {SOFTMAX, kReal, hasUnitBeta},
    {SPACE_TO_DEPTH, kReal},
    {SPLIT, kReal},
    {SPLIT_V, kReal},
    {SQRT, kReal},
    {SQUARE, kReal},
    {SQUARED_DIFFERENCE, kReal, broadcastsOneWay},
    {STRIDED_SLICE, kReal, keepsAxes},
    {SUB, kReal, broadcastsOneWay},
    {SUM, kReal, hasConstantParameters},
    {TANH, kReal},
    {TILE, kReal, hasConstantParameters},
    {TRANSPOSE, kReal, hasConstantParameters},
    {TRANSPOSE_CONV, kReal, hasConstantFilter},
};

constexpr Kernels kGpu = {
    .name = "the GPU delegate", .rows = kKernels, .maxRank = 4, .widensWeights = true};

} // namespace

Target makeGpu() { return makeDevice("gpu", kGpu, Loops::Unrolled); }

} // namespace skerry
