// These forms would hide what the optimizer fuses, and their weights quantize badly, so they come
// last and only for models that stay in float32.
#include "kernels/slicing.h"
#include "passes/lite/optimizations.h"
#include "passes/lite/passes.h"
#include "shapes/window.h"

namespace skerry::lite {

#define GEN_PASS_DEF_TUNEFLOATKERNELS
#include "passes/lite/passes.h.inc"

namespace {

using namespace tfl;

/// A convolution's kernel computes this many output channels at once, whether they exist or not.
constexpr int64_t kLanesOnX86 = 16, kLanesOnArm = 8;

/// A convolution as it slides along its rows.
struct Sliding {
  int64_t channels, taps, stride, positions;

  /// The taps that `block` neighbouring positions read together.
  int64_t tapsFor(int64_t block) const { return taps + (block - 1) * stride; }

  /// The time for one position, if `block` of them are computed as the channels of one.
  double costOf(int64_t block, int64_t lanes) const {
    return static_cast<double>(tapsFor(block) * llvm::divideCeilSigned(channels * block, lanes)) /
           static_cast<double>(block);
  }
};

/// The block that is fastest on x86 and hardly slower on ARM, or 1 if none is worth its weights.
int64_t chooseBlock(const Sliding &sliding, int64_t weightCount, bool allowsRemainder) {
  constexpr int64_t kMostNewWeights = 8 << 10;
  constexpr double kLeastGain = 1.5, kMostLoss = 1.1;
  constexpr double kCostOfRemainder = 1; // which takes a copy of the input and of the result
  int64_t best = 1;
  double bestCost = sliding.costOf(1, kLanesOnX86) / kLeastGain;
  for (int64_t block = 2; block * sliding.channels <= kLanesOnX86 && block <= sliding.positions;
       ++block) {
    int64_t newWeights = weightCount / sliding.taps * sliding.tapsFor(block) * block - weightCount;
    bool hasRemainder = sliding.positions % block != 0;
    double cost = sliding.costOf(block, kLanesOnX86) + (hasRemainder ? kCostOfRemainder : 0);
    if ((allowsRemainder || !hasRemainder) && newWeights <= kMostNewWeights && cost < bestCost &&
        sliding.costOf(block, kLanesOnArm) <= kMostLoss * sliding.costOf(1, kLanesOnArm))
      std::tie(best, bestCost) = std::pair(block, cost);
  }
  return best;
}

/// The input of `op` with the zeros that `op` assumes around it, and more on the right up to
/// `width`.
Value padForWidth(Conv2DOp op, int64_t width, Emitter &e) {
  Shape shape(shapeOf(op.getInput()));
  auto zerosAlong = [&](int64_t axis, int64_t stride, int64_t dilation) {
    WindowAxis window{shapeOf(op.getFilter())[axis], stride, dilation};
    return (op.getPadding() == "SAME" ? window.samePadding(shape[axis]) : std::nullopt)
        .value_or(std::pair(0, 0));
  };
  auto [top, bottom] = zerosAlong(1, op.getStrideH(), op.getDilationHFactor());
  int64_t left = zerosAlong(2, op.getStrideW(), 1).first, right = width - shape[2] - left;
  shape[1] += top + bottom;
  shape[2] = width;
  return e.make<PadOp>(withShape(op.getInput(), shape),
                       {op.getInput(), e.paddings({0, 0, top, bottom, left, right, 0, 0})});
}

/// A convolution with few output channels, such as an audio filter or the head that gives a mask,
/// leaves most lanes idle. Neighbouring positions can fill them: with shifted copies of the filter
/// and a longer stride, their results come out as channels, in the same order in memory. The
/// copies are padded with zeros, so an infinite input makes a few more neighbours NaN than before.
Value fillLanes(Conv2DOp op, Emitter &e) {
  constexpr int64_t kLeastWork = int64_t{1} << 22, kLeastTimedDepth = 8;
  Value input = op.getInput(), result = op.getResult();
  if (!isRanked(result) || rankOf(result) != 4 || !isStatic(shapeOf(result).drop_front()) ||
      shapeOf(result).back() > kLanesOnArm || llvm::is_contained(shapeOf(result), 0) ||
      !isRanked(input) || rankOf(input) != 4 || !isFloat32(input) || !isFloat32(op.getFilter()) ||
      op.getDilationWFactor() != 1 || op.getStrideW() < 1 || op.getStrideH() < 1)
    return nullptr;
  std::optional<Tensor> filter = findConstant(op.getFilter()), bias = findConstant(op.getBias());
  Shape shape(shapeOf(result));
  if (!filter || !bias || filter->rank() != 4 || filter->count() == 0 ||
      filter->shape().front() != shape[3] || filter->shape().back() != shapeOf(input).back() ||
      bias->shape() != ArrayRef(shape[3]))
    return nullptr;
  Shape window(filter->shape());
  if (checkedElementCount({shape[1], shape[2], window[1], window[2],
                           std::max(window[3], kLeastTimedDepth)}) < kLeastWork)
    return nullptr;

  Sliding sliding{shape[3], window[2], op.getStrideW(), shape[2]};
  int64_t block = chooseBlock(sliding, filter->count(), isStatic(shapeOf(input).drop_front()));
  if (block == 1)
    return nullptr;
  window[2] = sliding.tapsFor(block);
  SmallVector<Tensor> copies;
  for (int64_t position = 0; position < block; ++position)
    copies.push_back(
        kernels::pad(*filter, {0, 0, position * sliding.stride, 0}, window, Tensor::scalar(0.0F)));

  // A last block that is not full computes some positions too many.
  int64_t blocks = llvm::divideCeilSigned(sliding.positions, block);
  bool hasRemainder = blocks * block != sliding.positions;
  if (hasRemainder)
    input = padForWidth(op, sliding.tapsFor(blocks * block), e);
  StringRef padding = hasRemainder ? "VALID" : op.getPadding();
  Value wide =
      e.makeAll(op.getSpec(), withShape(result, {shape[0], shape[1], blocks, block * shape[3]}),
                {input, e.constant(kernels::concatenate(copies, 0)),
                 e.constant(kernels::tile(*bias, block))},
                {{"stride_w", block * sliding.stride}, {"padding", padding}}, op)
          .front();
  Value all = reshaped(wide, {shape[0], shape[1], blocks * block, shape[3]}, e);
  if (!hasRemainder)
    return all;
  return e
      .become<StridedSliceOp>({all, e.integers({0, 0, 0, 0}),
                               e.integers({0, shape[1], shape[2], shape[3]}),
                               e.integers({1, 1, 1, 1})},
                              {{"end_mask", int64_t{1}}})
      .front();
}

/// A scale and a shift per channel that no layer took, as in a batch normalization in front of an
/// activation, are one pass over the image as a depthwise convolution.
Value scaleAndShiftAtOnce(AddOp op, Emitter &e) {
  // With fewer channels, vectors would be mostly empty.
  constexpr int64_t kLeastChannels = 16;
  Value result = op.getResult();
  if (!isRanked(result) || rankOf(result) != 4 || !isFloat32(result) ||
      shapeOf(result).back() < kLeastChannels || llvm::is_contained(shapeOf(result), 0))
    return nullptr;
  std::optional<ConstantOperand> shift = ConstantOperand::of(op);
  auto product = shift ? findPlainProducer<MulOp>(shift->other) : MulOp();
  std::optional<ConstantOperand> scale = product ? ConstantOperand::of(product) : std::nullopt;
  if (!shift || !scale || scale->other.getType() != result.getType())
    return nullptr;
  int64_t channels = shapeOf(result).back();
  std::optional<Tensor> factors = findPerChannel(scale->constant, shapeOf(result), channels),
                        amounts = findPerChannel(shift->constant, shapeOf(result), channels);
  if (!factors || !amounts)
    return nullptr;
  constexpr int64_t kOne = 1;
  return e
      .become<DepthwiseConv2DOp>(
          {scale->other, e.constant(factors->reshaped({1, 1, 1, channels})), e.constant(*amounts)},
          {{"padding", StringRef("VALID")},
           {"stride_h", kOne},
           {"stride_w", kOne},
           {"depth_multiplier", kOne}})
      .front();
}

struct TuneFloatKernels : impl::TuneFloatKernelsBase<TuneFloatKernels> {
  using Base::Base;

  void runOnOperation() override {
    bool isChanged = false;
    getOperation().walk([&](Operation *op) {
      if (!isa<Conv2DOp, AddOp>(op))
        return;
      Emitter e(op);
      Value tuned = isa<AddOp>(op) ? scaleAndShiftAtOnce(AddOp(op), e) : fillLanes(Conv2DOp(op), e);
      if (tuned && e.getProblem().empty()) {
        e.replaceRoot(tuned);
        isChanged = true;
      }
    });
    if (!isChanged)
      return;
    Rules tidying;
    addIdentityRules(tidying);
    addCanonicalRules(tidying);
    addPaddingRules(tidying);
    addUnitAxisRules(tidying);
    if (failed(tidying.applyTo(getOperation())))
      signalPassFailure();
  }
};

} // namespace

} // namespace skerry::lite
