#include "backends/tflite/quantize/call_runner.h"

#include "kernels/parallel.h"

#include <atomic>

namespace skerry::quantize {

namespace {

/// The largest tensors of the calls that run at once take no more than this together.
constexpr size_t kMostLaneBytes = size_t{32} << 20;

/// Cores idle at the end of a batch, and progress is shown only then.
constexpr int64_t kCallsPerLane = 8;

/// Keeps a call's hooks behind those of the call before it. Both run the same ops, so each value
/// is seen in the order of the calls, and sums come out the same on any number of cores.
class Turnstile {
public:
  template <typename... Arguments>
  void guard(std::function<void(Arguments...)> &hook, const Turnstile *ahead) {
    if (hook)
      hook = [this, ahead, inner = std::move(hook)](Arguments... arguments) {
        pass(ahead, passed + 1, [&] { inner(arguments...); });
      };
  }

  /// A call that fails has fewer hooks, and must hold nobody up.
  void leave(const Turnstile *ahead) {
    pass(ahead, INT32_MAX, [] {});
  }

private:
  void pass(const Turnstile *ahead, int32_t count, function_ref<void()> work) {
    for (int32_t seen = 0; ahead && (seen = ahead->passed) < count;)
      ahead->passed.wait(seen);
    work();
    passed = count;
    passed.notify_all();
  }

  std::atomic<int32_t> passed = 0; // hooks
};

} // namespace

CallRunner::CallRunner(const CalibrationData &data, ModuleOp module,
                       CalibrationData::Observer observer,
                       std::function<Error(const Call &, ArrayRef<Tensor>)> onResults)
    : data(data), module(module), observer(std::move(observer)), onResults(std::move(onResults)),
      interpreter(module), laneCounts(data.entries.size()) {}

Error CallRunner::add(const Call &call) {
  if (!waiting.empty() && waiting.front().entry != call.entry)
    SKERRY_TRY(finish());
  if (laneCounts[call.entry] <= 1)
    return runAlone(call);
  waiting.push_back(call);
  return std::ssize(waiting) < kCallsPerLane * laneCounts[call.entry] ? Error::success() : finish();
}

Error CallRunner::finish() {
  std::vector<Call> calls = std::exchange(waiting, {});
  if (calls.size() <= 1)
    return calls.empty() ? Error::success() : runAlone(calls.front());
  return runTogether(calls, laneCounts[calls.front().entry]);
}

Error CallRunner::runAll(ArrayRef<Call> calls) {
  for (const Call &call : calls)
    SKERRY_TRY(add(call));
  return finish();
}

Error CallRunner::runAlone(const Call &call) {
  auto start = [&] { interpreter.setHooks(observer.makeHooks(call)); };
  start();
  Tensors results = SKERRY_TRY(data.run(interpreter, module, call, start));
  if (int64_t &lanes = laneCounts[call.entry]; lanes == 0) {
    auto fitting = static_cast<int64_t>(kMostLaneBytes / (interpreter.getLargestByteSize() + 1));
    bool paysOff = 2 * fitting > kernels::countCores();
    lanes = paysOff && observer.keepsOpsApart && isStraightLine(data.findFunction(module, call))
                ? std::min(fitting, kernels::countCores())
                : 1;
  }
  return onResults(call, results);
}

Error CallRunner::runTogether(ArrayRef<Call> calls, int64_t laneCount) {
  std::vector<InterpreterHooks> hooks;
  for (const Call &call : calls)
    hooks.push_back(observer.makeHooks(call));
  std::vector<Turnstile> turnstiles(calls.size());
  std::vector<std::optional<Expected<Tensors>>> results(calls.size());
  std::atomic<size_t> next = 0;
  auto runLane = [&](int64_t, int64_t) {
    Interpreter own = interpreter.fork();
    for (size_t index = next++; index < calls.size(); index = next++) {
      const Turnstile *ahead = index > 0 ? &turnstiles[index - 1] : nullptr;
      turnstiles[index].guard(hooks[index].observe, ahead);
      turnstiles[index].guard(hooks[index].onStep, ahead);
      own.setHooks(std::move(hooks[index]));
      results[index].emplace(data.runOnce(own, module, calls[index]));
      turnstiles[index].leave(ahead);
    }
  };
  // Kernels make types and attributes, which takes the context's locks.
  MLIRContext *context = module.getContext();
  bool wasThreaded = context->isMultithreadingEnabled();
  context->enableMultithreading();
  kernels::inParallel(laneCount, INT32_MAX, runLane);
  context->enableMultithreading(wasThreaded);

  Error first = Error::success();
  for (auto [call, result] : llvm::zip(calls, results)) {
    if (first)
      consumeError(result->takeError());
    else
      first = *result ? onResults(call, **result) : result->takeError();
  }
  return first;
}

} // namespace skerry::quantize
