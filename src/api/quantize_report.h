// Measures what quantizing has cost a model, by output and by layer.
#pragma once

#include "api/convert.h"
#include "api/quantized_runs.h"
#include "backends/tflite/quantize/notes.h"

namespace skerry {

/// A copy of a float model, to judge the model by once it is quantized in place.
class FloatReference {
public:
  /// `module` has been calibrated, and is yet to be rounded.
  explicit FloatReference(ModuleOp module) : module(module), copy(module) {}

  /// Adds the errors to `report`.
  Error compare(const quantize::Calibrator &calibrator, QuantizeReport &report);

private:
  void judgeLayer(OpResult result, const Tensor &stored);

  /// Both judge the layers on the way.
  Expected<CallResults> evaluateCalls(const quantize::Calibrator &calibrator,
                                      ArrayRef<quantize::Calibrator::Call> calls);
  Expected<QuantizedRuns> runCalls(const quantize::Calibrator &calibrator);

  ModuleOp module;
  quantize::FloatCopy copy;
  DenseMap<Value, Tensor> latest;
  llvm::MapVector<Operation *, double> errors;
};

/// The operators that compute in float, with their counts.
std::vector<std::pair<std::string, size_t>> countFloatOps(ModuleOp module);

} // namespace skerry
