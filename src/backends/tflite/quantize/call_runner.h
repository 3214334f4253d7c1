// Runs a model on one sample after another. Where no run can affect the next, each core takes a
// whole run, which is quicker than sharing the work of each op.
#pragma once

#include "backends/tflite/quantize/calibration_data.h"

namespace skerry::quantize {

class CallRunner {
public:
  using Call = CalibrationData::Call;

  /// `onResults` gets the results in the order of the calls, on the caller's thread.
  CallRunner(const CalibrationData &data, ModuleOp module, CalibrationData::Observer observer,
             std::function<Error(const Call &, ArrayRef<Tensor>)> onResults);

  /// The call may wait for others, until `finish`.
  Error add(const Call &call);
  Error finish();

  Error runAll(ArrayRef<Call> calls);

private:
  Error runAlone(const Call &call);
  Error runTogether(ArrayRef<Call> calls, int64_t laneCount);

  const CalibrationData &data;
  ModuleOp module;
  CalibrationData::Observer observer;
  std::function<Error(const Call &, ArrayRef<Tensor>)> onResults;
  Interpreter interpreter;
  std::vector<Call> waiting;       // all for one entry
  std::vector<int64_t> laneCounts; // how many calls of each entry run at once; 0 before its first
};

} // namespace skerry::quantize
