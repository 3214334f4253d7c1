#include "reference/layer_inputs.h"

#include "dialects/tfl/ops.h"
#include "kernels/quantize.h"
#include "kernels/weights.h"
#include "reference/window.h"

namespace skerry::reference {

using namespace tfl;

bool sumsInputRows(Operation *op) {
  return isa<FullyConnectedOp, Conv2DOp, DepthwiseConv2DOp, TransposeConvOp>(op);
}

unsigned findInputOperand(Operation *op) { return isa<TransposeConvOp>(op) ? 2 : 0; }

/// The `index`th of `count` rows that are spread over `total`. Even strides could all fall on the
/// edge of an image, so each row has another place in its stretch.
static int64_t pickRow(int64_t index, int64_t count, int64_t total) {
  constexpr int64_t kLargePrime = 7919;
  int64_t first = index * total / count, length = (index + 1) * total / count - first;
  return first + index * kLargePrime % length;
}

static Tensor takeDenseRows(const Tensor &input, int64_t width, int64_t most) {
  int64_t total = input.count() / width, count = std::min(total, most);
  return Tensor::create(DType::F32, {1, count, width}, [&](char *bytes) {
    for (int64_t index = 0; index < count; ++index)
      llvm::copy(input.values<float>().slice(pickRow(index, count, total) * width, width),
                 reinterpret_cast<float *>(bytes) + index * width);
  });
}

/// A group has `depth` neighbouring channels.
static Tensor takePatches(const Tensor &input, const kernels::Taps &taps, int64_t depth,
                          int64_t most) {
  int64_t channels = input.shape().back(), groups = channels / depth;
  int64_t total = input.shape().front() * taps.outputCount, count = std::min(total, most);
  const float *values = input.values<float>().begin();
  Tensor patches =
      Tensor::create(DType::F32, {count, taps.tapCount, groups, depth}, [&](char *bytes) {
        auto *target = reinterpret_cast<float *>(bytes);
        for (int64_t index = 0; index < count; ++index) {
          int64_t row = pickRow(index, count, total), image = row / taps.outputCount;
          for (int64_t position : taps.at(row % taps.outputCount))
            target = position == kernels::Taps::kPadding
                         ? std::fill_n(target, channels, 0.0F)
                         : std::copy_n(values + (image * taps.inputCount + position) * channels,
                                       channels, target);
        }
      });
  return kernels::transpose(patches, {2, 0, 1, 3}).reshaped({groups, count, taps.tapCount * depth});
}

Tensor takeInputRows(Operation *op, ArrayRef<Tensor> operands, const Tensor &result, int64_t most) {
  const Tensor &input = operands[findInputOperand(op)], &filter = operands[1];
  if (isa<FullyConnectedOp>(op))
    return takeDenseRows(input, filter.shape().back(), most);
  return takePatches(input, findLayerTaps(TableOp(op), operands, result),
                     isa<DepthwiseConv2DOp>(op) ? 1 : filter.shape().back(), most);
}

Tensor roundHybridInput(Operation *op, ArrayRef<Tensor> operands) {
  const Tensor &input = operands[findInputOperand(op)];
  if (input.dtype() != DType::F32 || input.rank() == 0 || input.count() == 0 ||
      operands[1].rank() == 0)
    return input;
  int64_t length = input.count() / input.shape().front();
  if (isa<FullyConnectedOp>(op))
    length = operands[1].shape().back();
  else if (isa<BatchMatmulOp>(op))
    length = input.shape().back();
  return length > 0 && input.count() % length == 0 ? kernels::roundRowsToInt8(input, length)
                                                   : input;
}

} // namespace skerry::reference
