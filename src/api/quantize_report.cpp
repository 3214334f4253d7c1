#include "api/quantize_report.h"

#include "api/difference.h"
#include "backends/tflite/quantize/layer_names.h"
#include "dialects/tfl/builtin.h"
#include "kernels/cast.h"
#include "reference/builtins.h"

#include <map>

namespace skerry {

static bool isConversion(Operation *op) { return isa<tfl::QuantizeOp, tfl::DequantizeOp>(op); }

void FloatReference::judgeLayer(OpResult result, const Tensor &stored) {
  Operation *op = result.getOwner();
  Operation *original = copy.findOriginal(op);
  // An op that only moves integers adds no error.
  if (!original || errors.contains(op) || quantize::Scheme::of(op).sharesScale)
    return;
  Value exact = original->getResult(result.getResultNumber());
  if (!isFloat32(exact) || exact.use_empty())
    return;
  Tensors operands;
  for (auto [operand, source] : llvm::zip(op->getOperands(), original->getOperands())) {
    std::optional<Tensor> tensor = findConstant(source);
    if (auto seen = latest.find(operand); !tensor && seen != latest.end())
      tensor = llvm::expectedToOptional(decode(operand, seen->second));
    if (!tensor && !tfl::isOmitted(operand))
      return;
    operands.push_back(tensor.value_or(reference::makeOmitted()));
  }
  std::optional<Tensors> expected =
      llvm::expectedToOptional(evaluate(original, operands)).value_or(std::nullopt);
  std::optional<Tensor> actual = llvm::expectedToOptional(decode(result, stored));
  if (!expected || !actual)
    return;
  auto essence = [&](const Tensor &tensor) { return quantize::keepWhatMatters(exact, tensor, 8); };
  errors[op] = Difference::between(essence((*expected)[result.getResultNumber()]), essence(*actual))
                   .ofEnergy;
}

/// The numbers of `tensors` in one row.
static Tensor join(ArrayRef<Tensor> tensors) {
  std::vector<float> all;
  for (const Tensor &tensor : tensors)
    llvm::append_range(all, kernels::cast(tensor, DType::F32).values<float>());
  return Tensor::vector<float>(all);
}

static Expected<Tensors> runQuantized(Interpreter &interpreter,
                                      const quantize::Calibrator::Entry &entry,
                                      const quantize::Calibrator::Call &call) {
  FuncOp function = entry.function;
  Sample inputs;
  for (auto [argument, tensor] : llvm::zip(getFedArguments(function), call.sample))
    inputs.push_back(SKERRY_TRY(encode(argument, tensor)));
  Tensors results = SKERRY_TRY(quantize::Calibrator::run(interpreter, entry, inputs, call.index));
  for (auto [value, tensor] : llvm::zip(function.front().getTerminator()->getOperands(), results))
    tensor = SKERRY_TRY(decode(value, tensor));
  return results;
}

Expected<CallResults> FloatReference::evaluateCalls(const quantize::Calibrator &calibrator,
                                                    ArrayRef<quantize::Calibrator::Call> calls) {
  bool judgesLayers = true; // on the first sample of each signature
  auto observe = [&](Value value, const Tensor &tensor) {
    if (!judgesLayers)
      return;
    latest.insert_or_assign(value, tensor);
    if (auto result = dyn_cast<OpResult>(value))
      judgeLayer(result, tensor);
  };
  size_t steps = 0, mostSteps = 16 * calibrator.stepCount + 100'000;
  Interpreter interpreter(module,
                          {.observe = observe, .isCancelled = [&] { return ++steps > mostSteps; }});
  CallResults results(calibrator.entries.size());
  for (auto [done, call] : llvm::enumerate(calls)) {
    judgesLayers = call.index == 0;
    Expected<Tensors> own = runQuantized(interpreter, calibrator.entries[call.entry], call);
    if (steps > mostSteps) {
      consumeError(own.takeError());
      return fail("once quantized, it runs far longer on sample {0} than in float, and may never "
                  "end\nGive its loop a maximum number of turns, or --keep-float the layers in it.",
                  call.index);
    }
    results[call.entry].push_back(SKERRY_TRY(std::move(own)));
    SKERRY_TRY(calibrator.showProgress("comparing", done + 1, calls.size()));
  }
  return results;
}

Expected<QuantizedRuns> FloatReference::runCalls(const quantize::Calibrator &calibrator) {
  ArrayRef<quantize::Calibrator::Call> calls = calibrator.firstCalls;
  if (canRunInLiteRt(module)) {
    // Only the evaluator shows the layers, for which the first sample of each signature is enough.
    ArrayRef<quantize::Calibrator::Call> forLayers = calls;
    while (!forLayers.empty() && forLayers.back().index > 0)
      forLayers = forLayers.drop_back();
    auto start = std::chrono::steady_clock::now();
    SKERRY_TRY(evaluateCalls(calibrator, forLayers));
    QuantizedRuns runs =
        SKERRY_TRY(runInLiteRt(module, calibrator, std::chrono::steady_clock::now() - start));
    if (!runs.results.empty())
      return runs;
  }
  return QuantizedRuns{nameOf(Runtime::Evaluator).str(),
                       {SKERRY_TRY(evaluateCalls(calibrator, calls))}};
}

Error FloatReference::compare(const quantize::Calibrator &calibrator, QuantizeReport &report) {
  QuantizedRuns runs = SKERRY_TRY(runCalls(calibrator));
  report.runtime = runs.runtime;
  for (auto [number, entry] : llvm::enumerate(calibrator.entries)) {
    for (auto [index, port] : llvm::enumerate(entry.signature.outputs)) {
      if (!kernels::isCastable(port.dtype))
        continue;
      auto column = [&](ArrayRef<Tensors> calls) {
        return join(
            Tensors(llvm::map_range(calls, [&](const Tensors &all) { return all[index]; })));
      };
      double error = 0;
      for (const CallResults &results : runs.results)
        error = std::max(
            error, Difference::between(column(entry.answers), column(results[number])).ofEnergy);
      report.outputs.push_back({entry.signature.key, port.key, error});
    }
    report.sampleCount += entry.count;
    report.comparedCount += entry.answers.size();
  }

  auto layers = errors.takeVector();
  llvm::sort(layers, [](auto left, auto right) { return left.second > right.second; });
  for (auto [op, error] : layers)
    if (error > 0)
      report.costliestLayers.push_back(
          {quantize::findLayerName(op), quantize::findOperatorName(op).str(), error});
  return Error::success();
}

std::vector<std::pair<std::string, size_t>> countFloatOps(ModuleOp module) {
  std::map<std::string, size_t> counts;
  module.walk([&](Operation *op) {
    if (tfl::Builtin::of(op) && !isConversion(op) && !isa<tfl::WhileOp>(op) &&
        (llvm::any_of(op->getOperands(), isFloat32) || llvm::any_of(op->getResults(), isFloat32)))
      ++counts[quantize::findOperatorName(op).str()];
  });
  return {counts.begin(), counts.end()};
}

} // namespace skerry
