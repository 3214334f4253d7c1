// The table of the target `cpu`. Its kernels are LiteRT's builtin ones, whose types and ranks stand
// in the rows of the `tfl` ops. What XNNPACK takes was observed in LiteRT 2.4.1, and the faults in
// that and in TFLite 2.19.1.
#include "dialects/tf_type/constants.h"
#include "dialects/tfl/builtin.h"
#include "dialects/tfl/ops.h"
#include "targets/tables.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"

namespace skerry {
namespace {

bool leavesNoGaps(TableOp pool) {
  return pool.get<int64_t>("stride_h") <= pool.get<int64_t>("filter_height") &&
         pool.get<int64_t>("stride_w") <= pool.get<int64_t>("filter_width");
}

bool joinsTwoToFive(TableOp op) { return op->getNumOperands() >= 2 && op->getNumOperands() <= 5; }

bool splitsInTwoToFour(TableOp op) { return op->getNumResults() >= 2 && op->getNumResults() <= 4; }

bool hasNoZeroSize(TableOp slice) {
  return !llvm::is_contained(findInts(slice.getOperand(2)).value_or(Ints()), 0);
}

/// Whether the slice has steps of 1, and neither adds nor drops an axis.
bool isPlainSlice(TableOp slice) {
  Ints steps = findInts(slice.getOperand(3)).value_or(Ints());
  return llvm::all_of(steps, [](int64_t step) { return step == 1; }) &&
         !slice.get<int64_t>("shrink_axis_mask") && !slice.get<int64_t>("ellipsis_mask") &&
         !slice.get<int64_t>("new_axis_mask");
}

bool keepsSignedness(TableOp quantize) {
  DType from = dtypeOf(quantize.getOperand(0));
  return !isQuantized(from) || from == dtypeOf(quantize.getResult());
}

/// Whether the multiplier is filled in, and int8 weights for a float input have a scale per
/// channel.
bool isUsualDepthwise(TableOp op) {
  bool isHybrid = !isQuantized(dtypeOf(op.getOperand(0))) && isQuantized(dtypeOf(op.getOperand(1)));
  bool isPerChannel =
      isa<quant::UniformQuantizedPerAxisType>(getElementTypeOrSelf(op.getOperand(1)));
  return op.get<int64_t>("depth_multiplier") > 0 && (!isHybrid || isPerChannel);
}

constexpr DTypeSet kAllTypes = {DType::F32, DType::F16, DType::QI8, DType::QU8};
constexpr DTypeSet kOnlyFloats = {DType::F32, DType::F16};
constexpr DTypeSet kNoFloat16 = {DType::F32, DType::QI8, DType::QU8};
constexpr DTypeSet kNoUint8 = {DType::F32, DType::F16, DType::QI8};

using enum tflite::BuiltinOperator;

// The operator, its types, the one operand that may be computed, and further conditions.
constexpr DelegatedOp kXnnpackOps[] = {
    {ABS, kOnlyFloats},
    {ADD, kAllTypes},
    {AVERAGE_POOL_2D, kOnlyFloats, {}, leavesNoGaps},
    {BATCH_MATMUL, kNoUint8},
    {CEIL, kOnlyFloats},
    {CONCATENATION, kAllTypes, {}, joinsTwoToFive},
    {CONV_2D, kAllTypes, 0},
    {COS, kOnlyFloats},
    {DEPTHWISE_CONV_2D, kAllTypes, 0, isUsualDepthwise},
    {DEPTH_TO_SPACE, kAllTypes},
    {DEQUANTIZE, kNoFloat16},
    {DIV, kOnlyFloats},
    {ELU, kNoUint8},
    {EXP, kOnlyFloats},
    {FLOOR, kOnlyFloats},
    {FULLY_CONNECTED, kAllTypes, 0},
    {GELU, kOnlyFloats},
    {HARD_SWISH, kOnlyFloats},
    {LEAKY_RELU, kAllTypes},
    {LOG, kOnlyFloats},
    {LOGISTIC, kAllTypes},
    {MAXIMUM, kOnlyFloats},
    {MAX_POOL_2D, kNoFloat16, {}, leavesNoGaps},
    {MEAN, kAllTypes, 0},
    {MINIMUM, kOnlyFloats},
    {MUL, kAllTypes},
    {NEG, kOnlyFloats},
    {PAD, kAllTypes, 0},
    {PRELU, kOnlyFloats, 0},
    {QUANTIZE, kAllTypes, {}, keepsSignedness},
    {REDUCE_MAX, kAllTypes, 0},
    {REDUCE_MIN, kAllTypes, 0},
    {RELU, kOnlyFloats},
    {RELU6, kOnlyFloats},
    {RELU_N1_TO_1, kOnlyFloats},
    {RESHAPE, kAllTypes, 0},
    {RESIZE_BILINEAR, kNoFloat16, 0},
    {ROUND, kOnlyFloats},
    {RSQRT, kOnlyFloats},
    {SIN, kOnlyFloats},
    {SLICE, kAllTypes, 0, hasNoZeroSize},
    {SOFTMAX, kOnlyFloats, {}, hasUnitBeta},
    {SPACE_TO_DEPTH, kNoFloat16},
    {SPLIT, kAllTypes, 1, splitsInTwoToFour},
    {SQRT, kOnlyFloats},
    {SQUARE, kOnlyFloats},
    {SQUARED_DIFFERENCE, kOnlyFloats},
    {STRIDED_SLICE, kAllTypes, 0, isPlainSlice},
    {SUB, kAllTypes},
    {SUM, kAllTypes, 0},
    {TANH, kAllTypes},
    {TRANSPOSE, kAllTypes, 0},
    {TRANSPOSE_CONV, kNoFloat16, 2},
};

/// With a bias of int64, the runtime has only a reference kernel.
bool sumsIn32Bits(TableOp layer) {
  Value bias = layer.getOperand(2);
  return tfl::isOmitted(bias) || sizeOf(dtypeOf(bias)) <= 4;
}

// Measured in LiteRT 2.4.1, on one x86-64 core with AVX-512.
constexpr LayerCost kLayerCosts[] = {
    {Precision::Float, {0.006, 0.15}, BATCH_MATMUL},
    {Precision::Float, {0.005, 0.03}},
    {Precision::Hybrid, {0.1, 0.1}, DEPTHWISE_CONV_2D},
    {Precision::Hybrid, {0.0015, 0.007}, CONV_2D},
    {Precision::Hybrid, {0.0015, 0.06}},
    {Precision::Int8, {0.02, 0.15}, DEPTHWISE_CONV_2D},
    {Precision::Int8, {0.008, 0.1}, BATCH_MATMUL},
    {Precision::Int8, {0.0012, 0.005}},
    {Precision::Int16, {0.8, 0.8}, DEPTHWISE_CONV_2D},
    {Precision::Int16, {0.004, 0.004}, FULLY_CONNECTED, sumsIn32Bits},
    {Precision::Int16, {0.145, 0.145}, FULLY_CONNECTED},
    {Precision::Int16, {0.22, 0.22}},
};

constexpr Fault kFaults[] = {
    Fault::ArithmeticClampsInfinity,
    Fault::RsqrtOfZeroIsNan,
    Fault::LogisticOverflows,
    Fault::ExtremumDropsNan,
    Fault::UniqueMergesNan,
    Fault::IntegerPowDoesNotWrap,
    Fault::NearestResizeMisplacesPixels,
    Fault::RangeAccumulatesError,
    Fault::LongSumLosesPrecision,
    Fault::InPlaceOpOverwritesView,
    Fault::EllipsisSwallowsEntry,
    Fault::SliceToZeroTakesAll,
    Fault::SamePaddingGoesNegative,
    Fault::Conv3DTransposeMispadsDepth,
    Fault::VariableKeepsShape,
    Fault::SubgraphIsSizedEarly,
    Fault::SubgraphOutputsShareMemory,
    Fault::EmptyUnpackFails,
    Fault::EmptyReductionIsWrong,
    Fault::EmptySliceFails,
    Fault::EmptyOperandFails,
    Fault::EmptyConstantCrashes,
    Fault::EmptyReverseCrashes,
    Fault::EmptyReverseSequenceCrashes,
    Fault::EmptyOutputIsRefused,
    Fault::BiasMustMatchFloat16Weights,
    Fault::Int16SoftmaxFailsAboveRank4,
    Fault::HybridKernelOverflows,
};

} // namespace

constexpr Target kCpu = {
    .name = "cpu",
    .findObstacle = tfl::findRuntimeObstacle,
    .delegate = {.name = "XNNPACK", .ops = kXnnpackOps, .maxRank = 6, .maxScaleRatio = 256},
    .faults = kFaults,
    .tuning = {.maxChannelsToMergeColumns = 4, .convolutionLanes = 16, .padsRowByRow = true},
    .costs = {.layers = kLayerCosts,
              .weightByte = 0.02,
              .floatElement = {0.1, 0.3},
              .integerElement = {0.2, 3.5},
              .movedElement = {0.1, 0.3}},
};

} // namespace skerry
