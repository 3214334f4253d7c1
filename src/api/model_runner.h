// A loaded model on each runtime that can run it, with real numbers at its quantized ports.
#pragma once

#include "api/litert.h"
#include "api/loaded_model.h"

#include <map>

namespace skerry {

class ModelRunner {
public:
  /// `usesLiteRt` is for a whole .tflite, and only if LiteRT is available.
  ModelRunner(LoadedModel &model, bool usesLiteRt);

  /// `runtime` if the model runs there, and otherwise the evaluator.
  Runtime choose(Runtime runtime) const {
    return processes.contains(runtime) ? runtime : Runtime::Evaluator;
  }

  /// Leaves the model to the evaluator in place of `runtime`.
  void giveUp(Runtime runtime) { processes.erase(runtime); }

  /// Each runtime keeps its own state. `inputs` that do not fit the ports are a plain error, and
  /// what goes wrong in the run is a `RunFailure`.
  Expected<Tensors> run(Runtime runtime, size_t signature, ArrayRef<Tensor> inputs,
                        std::optional<Seconds> timeLimit = std::nullopt);

  void reset();

  /// Of one of LiteRT's runtimes, which different threads may use at once.
  void reset(Runtime runtime) { processes.at(runtime).reset(); }

  /// Enough for LiteRT's slowest kernels, given how long the evaluator takes for the same work.
  Seconds suggestTimeLimit(Seconds inEvaluator) const;

  /// Empty until the model has run in LiteRT.
  std::string getLiteRtVersion() const;

  Value getInput(size_t signature, size_t position) const { return arguments[signature][position]; }
  Value getOutput(size_t signature, size_t position) const;

  LoadedModel &model;

private:
  Expected<Tensors> evaluate(size_t signature, ArrayRef<Tensor> inputs,
                             std::optional<Seconds> timeLimit);

  std::vector<SmallVector<BlockArgument>> arguments; // for each signature
  std::map<Runtime, LiteRt> processes;
};

} // namespace skerry
