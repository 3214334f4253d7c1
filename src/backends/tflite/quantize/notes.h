// The attributes by which the passes of the quantizer's pipeline tell each other what they found.
// `tfl-strip-quantizer-notes` takes them off in the end.
#pragma once

#include "backends/tflite/quantize/calibration.h"

#include "mlir/IR/OwningOpRef.h"

namespace skerry::quantize {

/// Whether the module around `op` had fake quantization, which the lowering spells out.
bool isTrained(Operation *op);

/// Leaves the means of the inputs of `group` on its layers, for `tfl-correct-biases`.
void noteInputMeans(const LayerGroup &group);

/// A copy of a float model that `tfl-number-ops` has run on. The numbers lead from the ops of the
/// quantized model back to their originals.
class FloatCopy {
public:
  explicit FloatCopy(ModuleOp module);

  /// Null for an op that quantizing has added.
  Operation *findOriginal(Operation *op) const;

private:
  OwningOpRef<ModuleOp> copy;
  DenseMap<Attribute, Operation *> originals; // by number
};

} // namespace skerry::quantize
