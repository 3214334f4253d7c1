// Measures what quantizing has cost a model, by output and by layer.
#pragma once

#include "api/quantized_runs.h"

#include "mlir/IR/OwningOpRef.h"

namespace skerry {

/// The name of the operator that `op` is written as; empty if it is not a builtin.
StringRef findOperatorName(Operation *op);

/// The name by which `--keep-float` knows `op`.
std::string findLayerName(Operation *op);

/// A copy of a float model, to judge the model by once it is quantized in place.
class FloatReference {
public:
  /// Numbers the ops of `module`, since the passes replace some.
  explicit FloatReference(ModuleOp module);

  /// Adds the errors to `report`, and takes the numbers off again.
  Error compare(const Calibration &calibration, QuantizeReport &report);

private:
  void judgeLayer(OpResult result, const Tensor &stored);

  /// Both judge the layers on the way.
  Expected<CallResults> evaluateCalls(const Calibration &calibration,
                                      ArrayRef<Calibration::Call> calls);
  Expected<QuantizedRuns> runCalls(const Calibration &calibration);

  ModuleOp module;
  OwningOpRef<ModuleOp> copy;
  std::vector<Operation *> originals; // in the copy, by number
  DenseMap<Value, Tensor> latest;
  llvm::MapVector<Operation *, double> errors;
};

/// The operators that compute in float, with their counts.
std::vector<std::pair<std::string, size_t>> countFloatOps(ModuleOp module);

} // namespace skerry
