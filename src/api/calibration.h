#pragma once

#include "api/quantize_options.h"
#include "eval/interpreter.h"
#include "passes/quant/calibration.h"

namespace skerry {

/// Runs a float model on the user's samples.
class Calibration {
public:
  /// What is kept of the samples of one signature.
  struct Entry {
    FuncOp function;
    Signature signature;
    size_t count = 0;
    std::vector<Sample> spread;   // from all over the stream
    std::vector<Sample> first;    // in a row, since the model may have state
    std::vector<Tensors> answers; // to those
  };

  Calibration(ModuleOp module, const QuantizeOptions &options) : module(module), options(options) {}

  /// Reads the samples, and shows `observe` each value that they lead to.
  Error readSamples(const std::function<void(Value, const Tensor &)> &observe);

  /// Reads the samples, equalizes the model, and records a range for each of its values.
  Expected<std::vector<quantize::LayerGroup>> recordRanges(unsigned bits);

  /// A model whose state has run out, such as a full cache, starts afresh.
  static Expected<Tensors> run(Interpreter &interpreter, const Entry &entry, const Sample &sample,
                               size_t index);

  Error showProgress(StringRef step, size_t done, size_t total) const;

  std::vector<Entry> entries;

private:
  Error read(Entry &entry, Interpreter &interpreter, bool needsAll);

  ModuleOp module;
  const QuantizeOptions &options;
};

} // namespace skerry
