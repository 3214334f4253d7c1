#include "backends/tflite/quantize/calibration_data.h"

#include "backends/tflite/quantize/call_runner.h"
#include "dialects/tf_saved_model/ops.h"
#include "dialects/tfl/builtin.h"
#include "dialects/tfl/ops.h"
#include "eval/describe_signatures.h"
#include "eval/sample_order.h"
#include "kernels/quantize.h"
#include "support/text.h"

namespace skerry::quantize {

constexpr size_t kMostFirstCalls = 32, kMostFirstBytes = size_t{64} << 20;
constexpr size_t kMostSpread = 128, kMostSpreadBytes = size_t{256} << 20;

static Expected<Sample> conform(const Sample &sample, ArrayRef<Port> inputs, size_t index) {
  if (sample.size() != inputs.size())
    return fail("sample {0} has {1}\nGive one for each of the model's {2}.", index,
                countOf(sample.size(), "array"), countOf(inputs.size(), "input"));
  Sample conformed;
  for (auto [tensor, port] : llvm::zip(sample, inputs)) {
    Tensor fitting = SKERRY_TRY(at(formatted("sample {0}", index), port.conform(tensor)));
    if (port.dtype == DType::F32 && !kernels::findRanges(fitting).front().isFinite())
      return fail("{0} of sample {1} has a NaN or an infinity\nLeave that sample out.",
                  quote(port.key), index);
    conformed.push_back(fitting);
  }
  return conformed;
}

static bool hasState(ModuleOp module) {
  auto stopAtState = [](Operation *op) {
    const tfl::Builtin *builtin = tfl::Builtin::of(op);
    return WalkResult(
        failure(isa<tfl::AssignVariableOp>(op) || (builtin && builtin->stateOperands != 0)));
  };
  return module.walk(stopAtState).wasInterrupted();
}

static size_t countBytes(const CalibrationData::Call &call) {
  return llvm::sum_of(llvm::map_range(call.sample, std::mem_fn(&Tensor::byteSize)));
}

Error CalibrationData::showProgress(StringRef step, size_t done, size_t total) const {
  return options.onProgress ? options.onProgress(step, done, total) : Error::success();
}

size_t CalibrationData::countSamples() const {
  return llvm::sum_of(llvm::map_range(entries, std::mem_fn(&Entry::count)));
}

bool CalibrationData::isHeldOut(const Call &call) const {
  return call.index < std::min((entries[call.entry].count + 2) / 4, kLeastFirstCalls);
}

Expected<Tensors> CalibrationData::runOnce(Interpreter &interpreter, ModuleOp module,
                                           const Call &call) const {
  FuncOp function = findFunction(module, call);
  Sample inputs;
  for (auto [argument, tensor] : llvm::zip(getFedArguments(function), call.sample))
    inputs.push_back(SKERRY_TRY(encode(argument, tensor)));
  Tensors results =
      SKERRY_TRY(at(formatted("sample {0}", call.index), interpreter.run(function, inputs)));
  for (auto [value, tensor] : llvm::zip(function.front().getTerminator()->getOperands(), results))
    tensor = SKERRY_TRY(decode(value, tensor));
  return results;
}

Expected<Tensors> CalibrationData::run(Interpreter &interpreter, ModuleOp module, const Call &call,
                                       function_ref<void()> onRestart) const {
  if (std::optional<Tensors> results = llvm::expectedToOptional(runOnce(interpreter, module, call)))
    return *results;
  interpreter.reset();
  onRestart();
  return runOnce(interpreter, module, call);
}

Error CalibrationData::forEachCall(size_t most,
                                   function_ref<Error(const Call &, size_t)> visit) const {
  OrderedSamples samples(most);
  size_t total = 0;
  for (const Entry &entry : entries) {
    SampleStream stream = SKERRY_TRY(options.samples(entry.signature));
    total += std::min(stream.size, most);
    if (!SKERRY_TRY(samples.add(std::move(stream))))
      return fail(
          "there are no samples for the signature {0}\nGive some; a few dozen are often enough.",
          quote(entry.signature.key));
  }
  while (std::optional<OrderedSamples::Item> item = SKERRY_TRY(samples.next())) {
    const auto &[entry, index, given] = *item;
    Sample sample = SKERRY_TRY(conform(given, entries[entry].signature.inputs, index));
    SKERRY_TRY(visit({entry, index, sample}, total));
  }
  return Error::success();
}

void CalibrationData::keep(const Call &call) {
  ++entries[call.entry].count;
  if (call.index < (firstBytes < kMostFirstBytes ? kMostFirstCalls : kLeastFirstCalls)) {
    firstCalls.push_back(call);
    firstBytes += countBytes(call);
  }
  if (call.index % stride == 0) {
    spread.push_back(call);
    spreadBytes += countBytes(call);
  }
  if (spread.size() > kMostSpread * entries.size() ||
      (spreadBytes > kMostSpreadBytes && spread.size() > 2 * entries.size())) {
    stride *= 2;
    llvm::erase_if(spread, [&](const Call &kept) { return kept.index % stride != 0; });
    spreadBytes = llvm::sum_of(llvm::map_range(spread, countBytes));
  }
}

Error CalibrationData::read(ModuleOp module, std::optional<Observer> observer) {
  for (FuncOp function : findSignatures(module))
    entries.push_back({function.getName().str(), describeSignature(function)});
  size_t done = 0, total = 0;
  CallRunner runner(*this, module, observer.value_or(Observer()),
                    [&](auto &&...) { return showProgress("measuring", ++done, total); });
  auto visit = [&](const Call &call, size_t count) -> Error {
    keep(call);
    total = count;
    return observer ? runner.add(call) : Error::success();
  };
  // Float16 is fitted to nothing, and its samples only measure it.
  SKERRY_TRY(
      forEachCall(options.mode == Quantization::Float16 ? kLeastFirstCalls : SIZE_MAX, visit));
  return runner.finish();
}

void CalibrationData::limitReplays(size_t most) {
  // The calls that are held out stay, and the others are picked evenly.
  std::vector<size_t> counts(entries.size()), wanted(entries.size(), most), seen(entries.size());
  for (const Call &call : spread)
    isHeldOut(call) ? --wanted[call.entry] : ++counts[call.entry];
  llvm::erase_if(spread, [&](const Call &call) {
    return !isHeldOut(call) &&
           seen[call.entry]++ * wanted[call.entry] % counts[call.entry] >= wanted[call.entry];
  });
}

Error CalibrationData::replay(ModuleOp module, StringRef step, Observer observer) const {
  // Leaving calls out would lead to another state.
  bool takesAll = spread.size() < countSamples() && hasState(module);
  size_t done = 0, total = takesAll ? countSamples() : spread.size();
  CallRunner runner(*this, module, std::move(observer),
                    [&](auto &&...) { return showProgress(step, ++done, total); });
  if (!takesAll)
    return runner.runAll(spread);
  SKERRY_TRY(forEachCall(SIZE_MAX, [&](const Call &call, size_t) { return runner.add(call); }));
  return runner.finish();
}

} // namespace skerry::quantize
