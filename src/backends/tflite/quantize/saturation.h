// Values far outside the range that they are rounded to. They should only saturate, but make the
// kernels overflow.
#pragma once

#include "backends/tflite/quantize/calibration.h"

namespace skerry::quantize {

/// The constant operand of an addition or a subtraction, and the bounds beyond which its elements
/// only push the result out of its range.
struct SaturatingConstant {
  OpOperand *use;
  Range bounds;

  /// Also for the bias of a layer. Nothing unless the constant far exceeds those bounds.
  static std::optional<SaturatingConstant> of(Operation *op, const Profiles &profiles,
                                              Range resultRange);
  void clamp() const;
};

/// Notes on each op and argument how far its values reach, for `clampBeforeQuantizing`.
void noteReaches(const Profiles &profiles);

/// Clamps in float the operand of each `tfl.quantize` that is so far out of range that its number
/// of steps overflows int32. Takes the notes off again.
void clampBeforeQuantizing(FuncOp function);

} // namespace skerry::quantize
