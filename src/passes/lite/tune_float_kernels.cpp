// These forms would hide what the optimizer fuses, and their weights quantize badly, so they come
// last and only for models that stay in float32.
#include "passes/lite/optimizations.h"
#include "passes/lite/passes.h"

namespace skerry::lite {

#define GEN_PASS_DEF_TUNEFLOATKERNELS
#include "passes/lite/passes.h.inc"

namespace {

using namespace tfl;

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
    getOperation().walk([&](AddOp op) {
      Emitter e(op);
      Value tuned = scaleAndShiftAtOnce(op, e);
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
    if (failed(tidying.applyTo(getOperation())))
      signalPassFailure();
  }
};

} // namespace

} // namespace skerry::lite
