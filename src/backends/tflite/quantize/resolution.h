// Finds the values whose range is so wide that rounding would wipe out what matters in them: scores
// under a mask, scores joined with boxes, features in different units.
#pragma once

#include "backends/tflite/quantize/channel_balance.h"
#include "backends/tflite/quantize/saturation.h"

namespace skerry::quantize {

struct ResolutionOptions {
  double mostRatio; // of a value's range to the part of it that matters
  bool hasIntegerInputs = false, hasIntegerOutputs = false;
};

/// What has to change so that each value is resolved as finely as its users need.
struct ResolutionPlan {
  static ResolutionPlan of(ModuleOp module, const Profiles &profiles, ResolutionOptions options);

  /// Erases the profiles of the values that it changes.
  void apply(Profiles &profiles) const;

  SmallVector<Operation *> floatOps;
  SmallVector<SaturatingConstant> constants;
  SmallVector<std::pair<Operation *, Balance>, 0> balanced;
  SmallVector<std::pair<Operation *, Unfolding>, 0> unfolded;

  /// For arguments and for the operands of returns, how many times wider each is than the finest
  /// part of it that matters.
  DenseMap<Value, double> inputRatios, outputRatios;
};

} // namespace skerry::quantize
