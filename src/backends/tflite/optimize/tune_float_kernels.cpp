// Rewrites float ops into the forms that the CPU kernels run fastest. These forms would hide what
// the optimizer fuses, and their weights quantize badly, so they come last and only for models that
// stay in float32.
#include "analysis/arithmetic_count.h"
#include "backends/tflite/optimize/optimizations.h"
#include "backends/tflite/optimize/part.h"
#include "backends/tflite/optimize/passes.h"
#include "backends/tflite/optimize/sliding.h"
#include "targets/target.h"

namespace skerry::optimize {

#define GEN_PASS_DEF_TUNEFLOATKERNELS
#include "backends/tflite/optimize/passes.h.inc"

namespace {

using namespace tfl;

/// The kernel looks up each tap's address, and then runs through its channels. With few channels,
/// as in audio and in the patches of an image, the looking up takes most of the time. Columns that
/// one stride passes over lie in memory just as the channels of one column would.
Value mergeColumns(Conv2DOp op, Emitter &e) {
  constexpr int64_t kLeastArithmetic = 1 << 18;
  std::optional<Sliding> sliding = Sliding::of(op);
  std::optional<Tensor> filter = sliding ? findConstant(op.getFilter()) : std::nullopt;
  if (!sliding || !filter || countArithmetic(op, /*dynamicSize=*/1) < kLeastArithmetic)
    return nullptr;
  int64_t stride = sliding->width.stride, channels = filter->shape().back();
  if (stride == 1 || sliding->width.size.value() % stride != 0 || sliding->width.dilation != 1 ||
      channels > Target::of(op).tuning.maxChannelsToMergeColumns ||
      channels != shapeOf(op.getInput()).back())
    return nullptr;

  // Columns that no window reaches go, since they would not fill a merged one.
  int64_t columns = (shapeOf(op.getResult())[2] - 1) * stride + sliding->width.size.value();
  Value padded = sliding->padInput(e);
  std::optional<Part> read = Part::of(shapeOf(padded), {{}, {}, {.end = columns}, {}});
  if (!read)
    return nullptr;
  Value image = read->takeFrom(padded, e);
  if (image != op.getInput() && (channels != 1 || filter->shape().front() != 1))
    return nullptr; // only a lone filter gains more than a copy costs

  auto merged = [&](ArrayRef<int64_t> shape) {
    return Shape{shape[0], shape[1], shape[2] / stride, channels * stride};
  };
  Value input = reshaped(image, merged(shapeOf(image)), e);
  if (!input)
    return nullptr;
  return e
      .become<Conv2DOp>(
          {input, e.constant(filter->reshaped(merged(filter->shape()))), op.getBias()},
          {{"padding", StringRef("VALID")}, {"stride_w", int64_t{1}}})
      .front();
}

/// A scale and a shift per channel that no layer took, as in a batch normalization in front of an
/// activation, are one pass over the image as a depthwise convolution.
Value scaleAndShiftAtOnce(AddOp op, Emitter &e) {
  Value result = op.getResult();
  if (!isRanked(result) || rankOf(result) != 4 || !isFloat32(result) ||
      shapeOf(result).back() < Target::of(op).tuning.minChannelsForDepthwise ||
      llvm::is_contained(shapeOf(result), 0))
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
      if (!isa<AddOp, Conv2DOp>(op))
        return;
      Emitter e(op);
      Value tuned =
          isa<AddOp>(op) ? scaleAndShiftAtOnce(AddOp(op), e) : mergeColumns(Conv2DOp(op), e);
      if (tuned && e.getProblem().empty()) {
        e.replaceRoot(tuned);
        isChanged = true;
      }
    });
    if (isChanged && failed(tidy(getOperation())))
      signalPassFailure();
  }
};

} // namespace

} // namespace skerry::optimize
