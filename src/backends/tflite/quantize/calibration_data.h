// The user's samples: read once, and kept in part for further runs of the model.
#pragma once

#include "backends/tflite/quantize/options.h"
#include "eval/interpreter.h"

namespace skerry::quantize {

class CalibrationData {
public:
  /// A signature, and how many samples it has.
  struct Entry {
    std::string function;
    Signature signature;
    size_t count = 0;
  };

  /// One sample of one of the `entries`.
  struct Call {
    size_t entry, index;
    Sample sample;
  };

  /// Watches runs of the model, of which several may be under way. The hooks for one op or value
  /// are called in the order of the calls, and those for different ones perhaps at the same time.
  struct Observer {
    /// It is asked again if the call starts afresh.
    std::function<InterpreterHooks(const Call &)> makeHooks;

    /// False if the hooks for two ops change the same thing. Calls then run one at a time.
    bool keepsOpsApart = true;
  };

  explicit CalibrationData(const QuantizeOptions &options) : options(options) {}

  /// Reads the samples for the signatures of `module`. For an `observer`, it runs on each.
  Error read(ModuleOp module, std::optional<Observer> observer);

  /// Runs `module` again on a fair share of the samples.
  Error replay(ModuleOp module, StringRef step, Observer observer) const;

  /// Lowers that share to `most` samples of each signature, which is over `kLeastFirstCalls`.
  void limitReplays(size_t most);

  /// Runs one call on `module`, or on a quantized copy. It takes and gives floats for quantized
  /// ports. A model whose state has run out, such as a full cache, starts afresh, after
  /// `onRestart`.
  Expected<Tensors> run(Interpreter &interpreter, ModuleOp module, const Call &call,
                        function_ref<void()> onRestart) const;

  /// The same, without the second try.
  Expected<Tensors> runOnce(Interpreter &interpreter, ModuleOp module, const Call &call) const;

  FuncOp findFunction(ModuleOp module, const Call &call) const {
    return module.lookupSymbol<FuncOp>(entries[call.entry].function);
  }

  /// Whether weights are not fitted to `call`, so that it can show how well they fit.
  bool isHeldOut(const Call &call) const;

  size_t countSamples() const;
  size_t countReplayed() const { return spread.size(); }

  Error showProgress(StringRef step, size_t done, size_t total) const;

  std::vector<Entry> entries;

  /// The first samples of each entry, in the user's order, since they may share state.
  std::vector<Call> firstCalls;

  /// So many of each entry are among those, if it has them.
  static constexpr size_t kLeastFirstCalls = 8;

private:
  /// Visits up to `most` samples of each signature, in the order in which the user gave them.
  Error forEachCall(size_t most, function_ref<Error(const Call &, size_t total)> visit) const;

  void keep(const Call &call);

  const QuantizeOptions &options;
  std::vector<Call> spread; // from all over the stream
  size_t stride = 1, spreadBytes = 0, firstBytes = 0;
};

} // namespace skerry::quantize
