// Rewrites float ops into the forms that the CPU kernels run fastest. These forms would hide what
// the optimizer fuses, and their weights quantize badly, so they come last and only for models that
// stay in float32.
#include "analysis/arithmetic_count.h"
#include "backends/tflite/optimize/optimizations.h"
#include "backends/tflite/optimize/part.h"
#include "backends/tflite/optimize/passes.h"
#include "backends/tflite/optimize/sliding.h"
#include "backends/tflite/optimize/split_filter.h"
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

/// Without a last axis of size 1, the rows that are copied are long.
Value padLongRows(PadOp op, Emitter &e) {
  constexpr double kLeastElements = 1 << 15;
  Value input = op.getInput(), result = op.getResult();
  std::optional<Ints> amounts = findInts(op.getOperand(1));
  if (!Target::of(op).tuning.padsRowByRow || !amounts || !isFloat32(result) || !hasRank(input, 4) ||
      !hasRank(result, 4) || shapeOf(input).back() != 1 || shapeOf(result).back() != 1 ||
      Part().countIn(result) < kLeastElements)
    return nullptr;
  Value rows = reshaped(input, shapeOf(input).drop_back(), e);
  if (!rows)
    return nullptr;
  Value padded = e.make<PadOp>(withShape(result, shapeOf(result).drop_back()),
                               {rows, e.paddings(ArrayRef(*amounts).drop_back(2))});
  return reshaped(padded, shapeOf(result), e);
}

struct TuneFloatKernels : impl::TuneFloatKernelsBase<TuneFloatKernels> {
  using Base::Base;

  template <typename Op>
  bool apply(function_ref<Value(Op, Emitter &)> rule) {
    bool isChanged = false;
    getOperation().walk([&](Op op) {
      Emitter e(op);
      if (Value tuned = rule(op, e); tuned && e.getProblem().empty()) {
        e.replaceRoot(tuned);
        isChanged = true;
      }
    });
    return isChanged;
  }

  void runOnOperation() override {
    double total = 0;
    getOperation().walk([&](Operation *op) {
      total += static_cast<double>(countArithmetic(op, /*dynamicSize=*/1).value_or(0));
    });
    bool isChanged = apply<Conv2DOp>(mergeColumns);
    isChanged |=
        apply<Conv2DOp>([&](Conv2DOp op, Emitter &e) { return splitFilter(op, total, e); });
    isChanged |= apply<PadOp>(padLongRows);
    if (isChanged && failed(tidy(getOperation())))
      signalPassFailure();
  }
};

} // namespace

} // namespace skerry::optimize
