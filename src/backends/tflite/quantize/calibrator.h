// Runs a float model on the user's samples, and chooses how each of its values is rounded.
#pragma once

#include "backends/tflite/quantize/calibration.h"
#include "backends/tflite/quantize/options.h"
#include "eval/interpreter.h"

#include "mlir/Pass/Pass.h"

namespace skerry::quantize {

class Calibrator {
public:
  /// What is kept of the samples of one signature.
  struct Entry {
    FuncOp function;
    Signature signature;
    size_t count = 0;
    std::vector<Tensors> answers; // to its `firstCalls`
  };

  /// One sample of one of the `entries`.
  struct Call {
    size_t entry, index;
    Sample sample;
  };

  using Observer = std::function<void(Value, const Tensor &)>;

  explicit Calibrator(QuantizeOptions options) : options(std::move(options)) {}

  /// Runs `model` on the samples. For integer activations, it also adapts the model to them, and
  /// records a range for each of its values.
  Error calibrate(ModuleOp model);

  /// A model whose state has run out, such as a full cache, starts afresh.
  static Expected<Tensors> run(Interpreter &interpreter, const Entry &entry, const Sample &sample,
                               size_t index);

  Error showProgress(StringRef step, size_t done, size_t total) const;

  std::vector<Entry> entries;

  /// The first few samples of each entry, in the user's order, since they may share state.
  std::vector<Call> firstCalls;

  /// How many ops the float model ran on all samples that were read.
  size_t stepCount = 0;

private:
  /// Reads the samples, and shows `observe` each value that they lead to.
  Error readSamples(const Observer &observe);

  Error recordRanges(unsigned bits);

  /// Visits up to `most` samples of each signature, in the order in which the user gave them.
  Error forEachCall(size_t most, function_ref<Error(const Call &, size_t total)> visit) const;

  /// Runs the model again on a fair share of the samples.
  Error replay(StringRef step, const Observer &observe) const;

  Error answerFirstCalls();
  Error checkResolutionOfPorts(const Profiles &profiles, unsigned bits) const;
  Error adaptModel(Profiles &profiles, unsigned bits);

  ModuleOp module;
  QuantizeOptions options;
  std::vector<Call> spread; // from all over the stream
};

/// The pass `tfl-calibrate`, for a caller that reads `calibrator` afterwards.
std::unique_ptr<Pass> createCalibrateWith(std::shared_ptr<Calibrator> calibrator);

} // namespace skerry::quantize
