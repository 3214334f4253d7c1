#include "backends/tflite/quantize/weight_groups.h"

#include "backends/tflite/quantize/blockwise.h"
#include "backends/tflite/quantize/channel_balance.h"
#include "backends/tflite/quantize/constants.h"
#include "backends/tflite/quantize/integer_forms.h"
#include "backends/tflite/quantize/kernel_limits.h"
#include "backends/tflite/quantize/layer_modes.h"
#include "dialects/tfl/builtin.h"
#include "kernels/block_scales.h"
#include "kernels/elementwise.h"

namespace skerry::quantize {

using namespace tfl;

OpOperand *findWeights(Operation *op) {
  const Builtin *builtin = Builtin::of(op);
  if (isa<GatherOp>(op))
    return &op->getOpOperand(0);
  return builtin && builtin->weights >= 0 ? &op->getOpOperand(builtin->weights) : nullptr;
}

SmallVector<LayerMode> listAllowedModes(Operation *op, const QuantizeOptions &options) {
  SmallVector<LayerMode> modes = {findLayerMode(op, options.mode.value_or(Quantization::Int8))};
  bool isFree = modes.front() && !op->hasAttr(kLayerMode);
  if (isFree && (options.mayFallBackToFloat() || canBeWidened(op)))
    modes.append(options.listFallbacks());
  return modes;
}

/// Adds the lookups of `module`, or else its layers.
static void addToGroups(ModuleOp module, bool takesLookups, std::vector<WeightGroup> &groups,
                        const QuantizeOptions &options) {
  DenseMap<std::tuple<Attribute, StringRef, StringRef>, size_t> indices; // by weights, op and mode
  auto makeKey = [](Operation *op, LayerMode mode) {
    return std::tuple(identifyConstant(findWeights(op)->get()), op->getName().getStringRef(),
                      nameOf(mode));
  };
  for (auto [index, group] : llvm::enumerate(groups))
    indices[makeKey(group.ops.front(), group.modes.front())] = index;
  module.walk([&](Operation *op) {
    OpOperand *operand = isLookup(op) == takesLookups ? findWeights(op) : nullptr;
    std::optional<Tensor> weights = operand ? findFloats(operand->get()) : std::nullopt;
    if (!weights || weights->rank() < 2)
      return;
    SmallVector<LayerMode> modes = listAllowedModes(op, options);
    // A lookup follows the dense layer that is tied to it, as in `tfl-tie-modes`.
    if (isa<EmbeddingLookupOp>(op) && modes.front() == options.mode)
      for (LayerMode mode : {options.mode, LayerMode(Quantization::DynamicRange),
                             LayerMode(Quantization::Weights), LayerMode(Quantization::Int4)})
        if (auto tied = indices.find({identifyConstant(operand->get()),
                                      FullyConnectedOp::getOperationName(), nameOf(mode)});
            tied != indices.end())
          return groups[tied->second].ops.push_back(op);
    auto [index, isNew] = indices.try_emplace(makeKey(op, modes.front()), groups.size());
    if (isNew)
      groups.push_back({*weights, {}, modes});
    WeightGroup &group = groups[index->second];
    group.ops.push_back(op);
    group.modes.truncate(std::min(group.modes.size(), modes.size()));
  });
}

std::vector<WeightGroup> groupLayersByWeights(ModuleOp module, const QuantizeOptions &options) {
  std::vector<WeightGroup> groups;
  addToGroups(module, /*takesLookups=*/false, groups, options);
  return groups;
}

void addLookups(ModuleOp module, std::vector<WeightGroup> &groups, const QuantizeOptions &options) {
  addToGroups(module, /*takesLookups=*/true, groups, options);
}

Fit *WeightGroup::findFit(LayerMode mode) const {
  auto found = mode ? fits.find(*mode) : fits.end();
  return found == fits.end() ? nullptr : found->second.get();
}

static void correctBias(Operation *layer, ArrayRef<float> meanErrors) {
  OpOperand &bias = layer->getOpOperand(Builtin::of(layer)->bias);
  if (std::optional<Tensor> values = findFloats(bias.get());
      values && values->shape() == ArrayRef(std::ssize(meanErrors)))
    replaceConstant(bias, applyToFloats(kernels::Binary::Sub, *values, Tensor::vector(meanErrors)));
}

void WeightGroup::apply(const Fit &fit, ArrayRef<Operation *> ops) {
  for (Operation *op : ops) {
    OpBuilder builder(op);
    OpOperand *weights = findWeights(op);
    Operation *constant = builder.clone(*weights->get().getDefiningOp());
    constant->setAttr("value", fit.weights);
    weights->set(constant->getResult(0));
    if (!isLookup(op)) {
      correctBias(op, fit.meanErrors);
      op->setOperand(0, multiplyChannels(builder, op->getOperand(0), fit.inputFactors));
    } else if (!fit.inputFactors.empty()) {
      builder.setInsertionPointAfter(op);
      Value rows = multiplyChannels(builder, op->getResult(0), fit.inputFactors);
      op->getResult(0).replaceAllUsesExcept(rows, rows.getDefiningOp());
    }
  }
}

std::optional<Granularity> findGranularity(const WeightGroup &group, LayerMode mode,
                                           const QuantizeOptions &options) {
  if (!mode || mode == Quantization::Float16 ||
      (!hasIntegerActivations(*mode) && group.weights.count() < kLeastHybridWeights))
    return std::nullopt;
  Operation *op = group.ops.front();
  if (mode == Quantization::Int4 && hasBlockwiseKernel(op) && suitsBlocks(group.weights))
    return Granularity::Block;
  bool isAskedNot = options.perTensor == PerTensor::All ||
                    (options.perTensor == PerTensor::Dense && isa<FullyConnectedOp>(op));
  bool hasChannels = Builtin::of(op)->channelAxis >= 0 &&
                     (!isAskedNot || (roundsInput(op, mode) && hybridKernelNeedsChannels(op)));
  return hasChannels ? Granularity::Row : Granularity::Tensor;
}

std::optional<QuantParams> fitScales(const Tensor &matrix, Granularity granularity) {
  if (granularity == Granularity::Block)
    return kernels::fitInt4Blocks(matrix, kBlockSize);
  std::optional<int64_t> axis = granularity == Granularity::Row ? std::optional(0) : std::nullopt;
  SmallVector<Range, 1> ranges = kernels::findRanges(matrix, axis);
  if (!llvm::all_of(ranges, std::mem_fn(&Range::isFinite)))
    return std::nullopt;
  return IntegerFormat::weights(true).fit(ranges, axis);
}

Tensor roundToNearest(const Tensor &matrix, Granularity granularity) {
  std::optional<QuantParams> params = fitScales(matrix, granularity);
  return params ? kernels::roundToSteps(matrix, *params) : matrix;
}

bool roundsInput(Operation *op, LayerMode mode) {
  return (mode == Quantization::DynamicRange || mode == Quantization::Int4) && !isLookup(op) &&
         !isFasterDequantized(op);
}

} // namespace skerry::quantize
