// Measures how far a quantized model is from the float one, on the first samples.
//
// A model may choose by its scores, as a language model does with ARG_MAX. After one other choice,
// all that follows differs, however small the error was. So the quantized model is made to choose
// as the float one did, and its scores are measured.
#pragma once

#include "backends/tflite/quantize/calibration_data.h"
#include "backends/tflite/quantize/report.h"
#include "eval/difference.h"
#include "eval/tape.h"

#include <chrono>
#include <map>

namespace skerry::quantize {

/// The attribute that numbers the ops that choose.
constexpr StringRef kChoice = "skerry.choice";

/// The differences from the float model, over all calls.
struct Verdict {
  /// The largest of all. It is infinite if there is a `failure`.
  double findError() const;
  std::optional<double> findChoiceError() const;

  std::map<std::pair<size_t, size_t>, Difference> outputs; // by entry and position
  std::map<std::pair<int64_t, size_t>, Difference> scores; // by choice and operand
  std::string failure;                                     // why the model gave no results
};

class Judge {
public:
  explicit Judge(const CalibrationData &data) : data(data) {}

  /// Runs the float `module` for its answers.
  Error learn(ModuleOp module);

  bool hasChoices() const { return !ofItself.scores.empty(); }

  /// Runs a quantized copy of the module. Unless it `choosesFreely`, it follows the float model.
  Expected<Verdict> measure(ModuleOp quantized, bool choosesFreely = false) const;

  /// The verdict on results from another runtime, which has run the `calls`.
  Verdict compare(ArrayRef<Tensors> results) const;

  /// Runs the float `module` on up to `count` of the calls, and shows `visit` the gradients of
  /// random probes of its results. If some changes to the tensors have dot products with their
  /// gradients, their squares add up to the squared error that the changes cause. `onProbed` is
  /// called after each call.
  Error probe(ModuleOp module, size_t count, Tape::Visitor visit,
              function_ref<void()> onProbed) const;

  /// Fills in the errors. `followed` is from `measure`, and `inRuntimes` has a verdict for each
  /// runtime, on which the model has chosen freely.
  void describe(const Verdict &followed, ArrayRef<Verdict> inRuntimes,
                QuantizeReport &report) const;

  /// The first samples, which are enough to measure the outputs by.
  std::vector<CalibrationData::Call> calls;

  std::chrono::duration<double> longestCall{}; // of the float model

private:
  struct Choice {
    Tensors operands, results;
  };

  /// What the float model did on one call.
  struct Answer {
    Tensors outputs;
    std::map<int64_t, std::vector<Choice>> choices; // each time that the op ran
  };

  using StepHook = decltype(InterpreterHooks::onStep);

  /// Makes one run choose as in `answer`, and adds the errors of its scores to `verdict`.
  StepHook steer(const Answer &answer, Verdict &verdict) const;

  void addOutputs(size_t call, ArrayRef<Tensor> outputs, Verdict &verdict) const;

  const CalibrationData &data;
  std::vector<Answer> answers; // to the `calls`
  Verdict ofItself;            // which has the sizes of the float model's results
  DenseSet<std::pair<size_t, size_t>> chosenOutputs; // which may depend on a choice
  size_t stepCount = 0;                              // of the float model, on all calls
};

} // namespace skerry::quantize
