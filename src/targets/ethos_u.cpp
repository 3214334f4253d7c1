// The table of the target `ethos-u`: what Vela 5.2 puts on an Ethos-U55 or U65, by its report of
// supported operators (`vela --supported-ops-report`).
#include "dialects/tf_type/constants.h"
#include "dialects/tfl/ops.h"
#include "targets/tables.h"

namespace skerry {
namespace {

using enum DType;
using enum tflite::BuiltinOperator;

int64_t findLongestStride(TableOp op) {
  return std::max(op.get<int64_t>("stride_h"), op.get<int64_t>("stride_w"));
}

bool hasShortStrides(TableOp op) {
  bool isDilated =
      op.get<int64_t>("dilation_h_factor", 1) > 1 || op.get<int64_t>("dilation_w_factor", 1) > 1;
  return findLongestStride(op) <= 3 || (op.get<StringRef>("padding") == "VALID" && !isDilated);
}

bool fitsConvolution(TableOp op) { return hasShortStrides(op) && hasConstantParameters(op); }

bool fitsDepthwise(TableOp op) {
  return findLongestStride(op) <= 3 && hasConstantParameters(op) && multipliesAtMostOneChannel(op);
}

bool fitsTransposed(TableOp op) {
  int64_t rows = op.get<int64_t>("stride_h"), columns = op.get<int64_t>("stride_w");
  return rows == columns && rows <= 2 && isKnownAtLoad(op.getOperand(1));
}

bool fitsPool(TableOp op) {
  int64_t height = op.get<int64_t>("filter_height"), width = op.get<int64_t>("filter_width");
  bool padsAverage =
      isa<tfl::AveragePool2DOp>(op.getOperation()) && op.get<StringRef>("padding") == "SAME";
  return hasShortStrides(op) &&
         (padsAverage ? std::max(height, width) <= 8 : height <= 256 && height * width <= 1 << 16);
}

/// Whether both axes grow by the same factor of 2, 4 or 8.
bool fitsResize(TableOp op) {
  if (!isRanked(op.getOperand(0)) || !isRanked(op.getResult()) || rankOf(op.getResult()) != 4)
    return false;
  ArrayRef<int64_t> from = shapeOf(op.getOperand(0)).slice(1, 2),
                    to = shapeOf(op.getResult()).slice(1, 2);
  int64_t corner = op.get<bool>("align_corners") ? 1 : 0;
  bool onlyDoubles =
      isa<tfl::ResizeBilinearOp>(op.getOperation()) && op.get<bool>("half_pixel_centers");
  return isStatic(from) && isStatic(to) &&
         (elementCount(from) == 1 || llvm::any_of(Ints{2, 4, 8}, [&](int64_t factor) {
            return (factor == 2 || !onlyDoubles) && to[0] - corner == factor * (from[0] - corner) &&
                   to[1] - corner == factor * (from[1] - corner);
          }));
}

bool fitsMean(TableOp op) {
  Value input = op.getOperand(0);
  std::optional<Ints> given = findInts(op.getOperand(1));
  std::optional<Ints> axes =
      given && isRanked(input) ? normalizeAxes(*given, rankOf(input)) : std::nullopt;
  if (!axes || llvm::any_of(*axes, [&](int64_t axis) { return shapeOf(input)[axis] >= 4096; }))
    return false;
  return rankOf(input) < 4 ||
         (shapeOf(input).front() == 1 &&
          (!llvm::is_contained(*axes, 3) || llvm::is_contained(shapeOf(input).drop_front(), 1)));
}

bool isAlongShortDepth(TableOp op) {
  Value input = op.getOperand(0);
  std::optional<int64_t> axis = findInt(op.getOperand(1));
  return axis && isRanked(input) && rankOf(input) > 0 && shapeOf(input).back() <= 127 &&
         normalizeAxis(*axis, rankOf(input)) == rankOf(input) - 1;
}

bool stepsByOne(TableOp slice) {
  return hasConstantParameters(slice) && findUniform(slice.getOperand(3)) == 1;
}

constexpr DTypeSet kAll = {QI8, QU8, QI16}, kSigned = {QI8, QI16};

constexpr Kernel kKernels[] = {
    {ABS, kAll},
    {ADD, kAll},
    {ARG_MAX, {QI8, QU8}, isAlongShortDepth},
    {AVERAGE_POOL_2D, kAll, fitsPool},
    {BATCH_MATMUL, {QI8}},
    {CONCATENATION, kAll},
    {CONV_2D, kAll, fitsConvolution},
    {DEPTHWISE_CONV_2D, kAll, fitsDepthwise},
    {ELU, {QI8}},
    {EXP, kSigned},
    {EXPAND_DIMS, kAll},
    {FULLY_CONNECTED, kAll, hasConstantParameters},
    {GELU, {QI8, QU8}},
    {HARD_SWISH, {QI8, QU8}},
    {LEAKY_RELU, kAll},
    {LOG, kSigned},
    {LOGISTIC, kAll},
    {MAXIMUM, kAll},
    {MAX_POOL_2D, kAll, fitsPool},
    {MEAN, kAll, fitsMean},
    {MINIMUM, kAll},
    {MIRROR_PAD, kAll, hasConstantParameters},
    {MUL, kAll},
    {NEG, kAll},
    {PACK, kAll},
    {PAD, kAll, hasConstantParameters},
    {PADV2, kAll, hasConstantParameters},
    {PRELU, kAll},
    {QUANTIZE, kAll},
    {REDUCE_MAX, kAll, hasConstantParameters},
    {REDUCE_MIN, kAll, hasConstantParameters},
    {RELU, kAll},
    {RELU6, kAll},
    {RELU_0_TO_1, kAll},
    {RELU_N1_TO_1, kAll},
    {RESHAPE, kAll},
    {RESIZE_BILINEAR, kAll, fitsResize},
    {RESIZE_NEAREST_NEIGHBOR, kAll, fitsResize},
    {RSQRT, kSigned},
    {SLICE, kAll, hasConstantParameters},
    {SOFTMAX, kAll},
    {SPLIT, kAll},
    {SPLIT_V, kAll},
    {SQUARED_DIFFERENCE, kAll},
    {SQUEEZE, kAll},
    {STRIDED_SLICE, kAll, stepsByOne},
    {SUB, kAll},
    {SUM, kAll, hasConstantParameters},
    {TANH, kAll},
    {TILE, kAll, hasConstantParameters},
    {TRANSPOSE, kAll, hasConstantParameters},
    {TRANSPOSE_CONV, kAll, fitsTransposed},
    {UNIDIRECTIONAL_SEQUENCE_LSTM, kSigned},
    {UNPACK, kAll},
};

constexpr Kernels kEthosU = {
    .name = "the Ethos-U", .rows = kKernels, .maxRank = 4, .widensWeights = false};

} // namespace

Target makeEthosU() {
  Target target = makeDevice("ethos-u", kEthosU, Loops::Unrolled);
  target.hasLittleMemory = target.needsIntegers = true;
  return target;
}

} // namespace skerry
