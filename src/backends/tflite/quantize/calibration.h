// Calibration: the ranges and adjustments that `convert` derives from running a model on samples.
#pragma once

#include "backends/tflite/quantize/scheme.h"
#include "kernels/quantize_statistics.h"

#include "llvm/ADT/MapVector.h"

namespace skerry::quantize {

/// The profile of what matters of a value; see `keepWhatMatters`.
struct Profile : kernels::ChannelProfile {
  using ChannelProfile::ChannelProfile;

  void observe(Value value, const Tensor &tensor, unsigned bits);

  /// With the extremes that do not matter.
  Range fullRange() const { return range().joined(ignored); }

  Range ignored;
};

using Profiles = llvm::MapVector<Value, Profile>;

/// An empty profile for each float value of `module` that is worth quantizing.
Profiles startProfiles(ModuleOp module);

/// The inputs outside which the result of `user` no longer changes in `bits` bits.
Range findResponsiveRange(Operation *user, unsigned bits);

/// `tensor`, which is a value of `value`, without the extremes that make no difference to its
/// users.
Tensor keepWhatMatters(Value value, const Tensor &tensor, unsigned bits);

bool isInfiniteAtZero(OpOperand &use);

/// Keeps in float each op that is infinite at zero, such as a logarithm, if its operand is among
/// `nearZero`. The arithmetic that leads up to it stays in float too.
void keepPolesInFloat(ModuleOp module, const DenseSet<Value> &nearZero);

/// Keeps in float each op whose kernel dictates a range that does not suit the op's results.
void keepMisfitsInFloat(const Profiles &profiles, unsigned bits);

/// The integer softmax has steps that span 0 to 1. This keeps one in float whose many weights are
/// all small, so that they get a range of their own on their way into a layer.
void keepDiffuseAttentionInFloat(const Profiles &profiles, unsigned bits);

/// Scales up the narrow channels between two layers, and scales down the second's weights for them,
/// so that all channels make good use of the one range that they share.
void equalize(ModuleOp module, Profiles &profiles, unsigned bits);

/// Layers that have one set of weights, like the steps of an unrolled loop.
using LayerGroup = SmallVector<Operation *, 1>;

std::vector<LayerGroup> findLayerGroups(const Profiles &profiles);

/// Gives the inputs of a group one range, so that its layers can also share a quantized bias.
void joinInputRanges(const LayerGroup &group);

} // namespace skerry::quantize
