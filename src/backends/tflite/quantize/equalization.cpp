// Cross-layer equalization: rescales the channels between layers so that their ranges are closer,
// and one scale suits them all.
#include "backends/tflite/quantize/calibration.h"
#include "backends/tflite/quantize/channel_balance.h"
#include "backends/tflite/quantize/constants.h"
#include "dialects/tfl/builtin.h"

namespace skerry::quantize {

namespace {

using namespace tfl;

bool hasOwnWeights(Operation *op) {
  return hasConstantWeights(op) && op->getOperand(1).hasOneUse();
}

/// Whether scaling a channel of the first operand of `op` up scales just that channel of its
/// result.
bool passesScales(Operation *op) {
  if (!hasFact(op, &Builtin::isHomogeneous) ||
      !llvm::is_contained({"NONE", "RELU"}, activationOf(op)))
    return false;
  Value input = op->getOperand(0), result = op->getResult(0);
  if (!isRanked(result) || rankOf(result) == 0 || shapeOf(result).back() != shapeOf(input).back())
    return false;
  if (!hasFact(op, &Builtin::isReduction))
    return true;
  std::optional<Ints> axes = findInts(op->getOperand(1));
  return axes && !llvm::is_contained(fromFront(*axes, rankOf(input)), rankOf(input) - 1);
}

/// The values that carry the channels of one layer's result, and the layers that take them in.
struct Passage {
  SmallVector<Value> values;
  SmallVector<Operation *> ends;

  /// Nothing if another kind of op sees the channels.
  static std::optional<Passage> from(Value start) {
    Passage passage{{start}, {}};
    for (size_t next = 0; next < passage.values.size(); ++next)
      for (OpOperand &use : passage.values[next].getUses()) {
        Operation *user = use.getOwner();
        if (use.getOperandNumber() == 0 && passesScales(user))
          passage.values.push_back(user->getResult(0));
        else if (hasOwnWeights(user) && use.getOperandNumber() == Scheme::of(user).input &&
                 shapeOf(user->getOperand(1)).back() == shapeOf(start).back())
          passage.ends.push_back(user);
        else
          return std::nullopt;
      }
    return passage;
  }
};

/// Each channel goes halfway to the full range, on a logarithmic scale. The rest of the way would
/// cost the next layer's weights more than it gains, and leave no room for unseen values.
SmallVector<float> chooseFactors(const kernels::ChannelProfile &profile) {
  constexpr double kLeastShare = 1.0 / 64;
  Range whole = profile.range();
  SmallVector<float> factors;
  for (size_t channel = 0; channel < profile.channels(); ++channel) {
    Range range = profile.rangeOf(channel);
    double share = std::max(whole.high > 0 ? range.high / whole.high : 0,
                            whole.low < 0 ? range.low / whole.low : 0);
    factors.push_back(share == 0 ? 1
                                 : static_cast<float>(1 / std::sqrt(std::max(share, kLeastShare))));
  }
  return factors;
}

/// Factors for channels that are so narrow that rounding would wipe them out, although the weights
/// of one of `ends` make much of them. Empty if there are no such channels.
SmallVector<float> chooseRescuingFactors(const kernels::ChannelProfile &profile,
                                         ArrayRef<Operation *> ends) {
  SmallVector<double> widths;
  for (size_t channel : llvm::seq(profile.channels()))
    widths.push_back(profile.rangeOf(channel).span());
  double widest = *llvm::max_element(widths);
  for (Operation *end : ends) {
    Balance balance = Balance::of(end, widths, widest);
    if (!balance.isNeeded())
      continue;
    for (auto [factor, width] : llvm::zip(balance.factors, widths))
      factor = width > 0 ? factor : 1;
    return balance.factors;
  }
  return {};
}

void equalizeAfter(Operation *layer, Profiles &profiles, unsigned bits) {
  constexpr int64_t kLeastRows = 256; // fewer say too little about the range of a channel
  Value result = layer->getResult(0);
  OpOperand &weights = layer->getOpOperand(1), &bias = layer->getOpOperands().back();
  auto *profile = profiles.find(result);
  if (profile == profiles.end() || profile->second.rows() == 0 || profile->second.channels() < 2 ||
      !profile->second.range().isFinite())
    return;
  // RELU6 then clamps a channel earlier, but only beyond the range that it will be quantized to.
  if (!llvm::is_contained({"NONE", "RELU", "RELU6"}, activationOf(layer)))
    return;
  int64_t channels = shapeOf(result).back(),
          axis = isa<DepthwiseConv2DOp>(layer) ? rankOf(weights.get()) - 1 : 0;
  bool hasPlainBias = isOmitted(bias.get()) ||
                      (findFloats(bias.get()) && shapeOf(bias.get()) == ArrayRef(channels));
  std::optional<Passage> passage = Passage::from(result);
  if (!passage || !hasPlainBias || shapeOf(weights.get())[axis] != channels)
    return;

  // With 16 bits, the weights are the coarser side already.
  SmallVector<float> factors = bits == 8 && profile->second.rows() >= kLeastRows
                                   ? chooseFactors(profile->second)
                                   : SmallVector<float>(channels, 1);
  for (auto [factor, least] :
       llvm::zip(factors, chooseRescuingFactors(profile->second, passage->ends)))
    factor = std::max(factor, least);
  if (llvm::all_of(factors, [](float factor) { return factor == 1; }))
    return;
  scaleOperand(weights, axis, factors);
  scaleOperand(bias, 0, factors);
  for (Value value : passage->values)
    if (auto *entry = profiles.find(value); entry != profiles.end())
      entry->second.scale(factors);
  for (float &factor : factors)
    factor = 1 / factor;
  for (Operation *end : passage->ends)
    scaleOperand(end->getOpOperand(1), -1, factors);
}

} // namespace

void equalize(ModuleOp module, Profiles &profiles, unsigned bits) {
  module.walk([&](Operation *op) {
    if (hasOwnWeights(op))
      equalizeAfter(op, profiles, bits);
  });
  module.walk(eraseUnusedConversions);
}

} // namespace skerry::quantize
