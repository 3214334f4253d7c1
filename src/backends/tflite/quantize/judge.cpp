#include "backends/tflite/quantize/judge.h"

#include "backends/tflite/legalize/detection_stubs.h"
#include "backends/tflite/quantize/call_runner.h"
#include "dialects/tfl/ops.h"
#include "kernels/cast.h"

#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace skerry::quantize {

using namespace tfl;

static double findErrorOf(const Difference &difference) {
  return Tolerance{.isLossy = true}.errorOf(difference);
}

static double findLargestError(const auto &differences) {
  double largest = 0;
  for (const Difference &difference : llvm::make_second_range(differences))
    largest = std::max(largest, findErrorOf(difference));
  return largest;
}

double Verdict::findError() const {
  return failure.empty() ? std::max(findLargestError(outputs), findLargestError(scores)) : INFINITY;
}

std::optional<double> Verdict::findChoiceError() const {
  return scores.empty() ? std::nullopt : std::optional(findLargestError(scores));
}

/// Whether `op` picks some of many candidates by values that rounding changes.
static bool chooses(Operation *op) {
  if (auto custom = dyn_cast<CustomOp>(op))
    return custom.getCustomCode() == legalize::kDetection;
  if (isa<WhereOp>(op))
    return true;
  return isa<ArgMaxOp, ArgMinOp, TopkV2Op, MultinomialOp, NonMaxSuppressionV4Op,
             NonMaxSuppressionV5Op>(op) &&
         getElementTypeOrSelf(op->getOperand(0)).isF32();
}

static std::optional<int64_t> findChoiceNumber(Operation *op) {
  auto number = op->getAttrOfType<IntegerAttr>(kChoice);
  return number ? std::optional(number.getInt()) : std::nullopt;
}

static bool isScore(Value operand, const Tensor &tensor) {
  return !isConstant(operand) && (tensor.dtype() == DType::F32 || tensor.dtype() == DType::Bool);
}

/// The values of `module` that may depend on a choice.
static DenseSet<Value> findChosenValues(ModuleOp module) {
  DenseSet<Value> chosen;
  bool isAnyStored = false; // in a variable, or given to a caller
  auto isChosen = [&](Operation *op) {
    return op->hasAttr(kChoice) || (isAnyStored && !isMemoryEffectFree(op)) ||
           llvm::any_of(op->getOperands(), [&](Value value) { return chosen.contains(value); });
  };
  for (size_t known = SIZE_MAX; known != chosen.size() + (isAnyStored ? 1 : 0);) {
    known = chosen.size() + (isAnyStored ? 1 : 0);
    module.walk([&](Operation *op) {
      if (!isChosen(op))
        return;
      chosen.insert_range(op->getResults());
      if (!op->hasTrait<OpTrait::IsTerminator>())
        isAnyStored |= op->getNumResults() == 0;
      else if (auto function = dyn_cast<FuncOp>(op->getParentOp()))
        isAnyStored |= function.isPrivate();
      else
        chosen.insert_range(op->getParentOp()->getResults());
    });
  }
  return chosen;
}

void Judge::addOutputs(size_t call, ArrayRef<Tensor> outputs, Verdict &verdict) const {
  for (auto [position, expected, actual] : llvm::enumerate(answers[call].outputs, outputs))
    if (kernels::isCastable(expected.dtype()))
      verdict.outputs[{calls[call].entry, position}].add(Difference::between(expected, actual));
}

Error Judge::learn(ModuleOp module) {
  // A few numbers, such as the two logits of a classifier, need more samples to be measured by.
  constexpr int64_t kEnoughNumbers = 2048;
  int64_t choiceCount = 0;
  module.walk([&](Operation *op) {
    if (chooses(op))
      op->setAttr(kChoice, Builder(op).getI64IntegerAttr(choiceCount++));
  });

  DenseSet<Value> chosen = findChosenValues(module);
  for (auto [number, entry] : llvm::enumerate(data.entries))
    for (OpOperand &output :
         module.lookupSymbol<FuncOp>(entry.function).front().getTerminator()->getOpOperands())
      if (chosen.contains(output.get()))
        chosenOutputs.insert({number, output.getOperandNumber()});

  std::vector<int64_t> numbersSeen(data.entries.size());
  auto noteChoice = [&](Operation *op, ArrayRef<Tensor> operands, ArrayRef<Tensor> results) {
    std::optional<int64_t> number = findChoiceNumber(op);
    if (!number)
      return;
    answers.back().choices[*number].push_back({Tensors(operands), Tensors(results)});
    for (auto [index, value, tensor] : llvm::enumerate(op->getOperands(), operands))
      if (isScore(value, tensor)) {
        ofItself.scores[{*number, index}].add(Difference::between(tensor, tensor));
        numbersSeen[calls.back().entry] += tensor.count();
      }
  };
  auto countStep = [&] { return ++stepCount == 0; };
  Interpreter interpreter(module, {.onStep = noteChoice, .isCancelled = countStep});
  for (const CalibrationData::Call &call : data.firstCalls) {
    if (call.index >= CalibrationData::kLeastFirstCalls && numbersSeen[call.entry] > kEnoughNumbers)
      continue;
    calls.push_back(call);
    Answer &answer = answers.emplace_back();
    auto start = std::chrono::steady_clock::now();
    answer.outputs =
        SKERRY_TRY(data.run(interpreter, module, call, [&] { answer.choices.clear(); }));
    longestCall =
        std::max<decltype(longestCall)>(longestCall, std::chrono::steady_clock::now() - start);
    addOutputs(calls.size() - 1, answer.outputs, ofItself);
    for (const Tensor &output : answer.outputs)
      numbersSeen[call.entry] += output.count();
    SKERRY_TRY(data.showProgress("running in float", calls.size(), 0));
  }
  return Error::success();
}

/// Makes `op` give the float model's `chosen` results. Sorted values stay, since other indices
/// hardly change them, and so that their error shows.
static void follow(Operation *op, ArrayRef<Tensor> chosen, MutableArrayRef<Tensor> results) {
  for (auto [value, wanted, result] : llvm::zip(op->getResults(), chosen, results))
    if (!isa<TopkV2Op>(op) || value.getResultNumber() > 0)
      result = llvm::expectedToOptional(encode(value, wanted)).value_or(result);
}

Judge::StepHook Judge::steer(const Answer &answer, Verdict &verdict) const {
  std::map<int64_t, size_t> turns; // of each choice, in this call
  return [&, turns](Operation *op, ArrayRef<Tensor> operands,
                    MutableArrayRef<Tensor> results) mutable {
    auto found = answer.choices.find(findChoiceNumber(op).value_or(-1));
    if (found == answer.choices.end() || turns[found->first] >= found->second.size())
      return;
    const Choice &choice = found->second[turns[found->first]++];
    for (auto [index, value, expected, stored] :
         llvm::enumerate(op->getOperands(), choice.operands, operands)) {
      Tensor actual = llvm::expectedToOptional(decode(value, stored)).value_or(stored);
      if (ofItself.scores.contains({found->first, index}))
        verdict.scores[{found->first, index}].add(Difference::between(expected, actual));
    }
    follow(op, choice.results, results);
  };
}

Expected<Verdict> Judge::measure(ModuleOp quantized, bool choosesFreely) const {
  Verdict verdict;
  std::atomic<size_t> steps = 0;
  size_t mostSteps = 16 * stepCount + 100'000;
  auto makeHooks = [&](const CalibrationData::Call &call) {
    InterpreterHooks hooks{.isCancelled = [&] { return ++steps > mostSteps; }};
    auto isSame = [&](const auto &other) {
      return other.entry == call.entry && other.index == call.index;
    };
    const Answer &answer = answers[llvm::find_if(calls, isSame) - calls.begin()];
    if (!choosesFreely && !answer.choices.empty())
      hooks.onStep = steer(answer, verdict);
    return hooks;
  };

  size_t done = 0;
  bool isInterrupted = false;
  auto addResults = [&](const CalibrationData::Call &, ArrayRef<Tensor> outputs) {
    addOutputs(done, outputs, verdict);
    Error error = data.showProgress("comparing", ++done, calls.size());
    isInterrupted = static_cast<bool>(error);
    return error;
  };
  CallRunner runner(data, quantized, {makeHooks, /*keepsOpsApart=*/!hasChoices()}, addResults);
  Error error = runner.runAll(calls);
  if (isInterrupted)
    return error;
  verdict.failure = toString(std::move(error));
  if (steps > mostSteps)
    verdict.failure =
        formatted("once quantized, it runs far longer on sample {0} than in float, and may never "
                  "end\nGive its loop a maximum number of turns, or --keep-float the layers in it.",
                  calls[done].index);
  return verdict;
}

Verdict Judge::compare(ArrayRef<Tensors> results) const {
  Verdict verdict;
  for (auto [index, outputs] : llvm::enumerate(results))
    addOutputs(index, outputs, verdict);
  return verdict;
}

Error Judge::probe(ModuleOp module, size_t count, Tape::Visitor visit,
                   function_ref<void()> onProbed) const {
  Tape tape;
  std::mt19937_64 random; // NOLINT(bugprone-random-generator-seed): results are to repeat
  auto seed = [&](const auto &differences, auto key, const Tensor &tensor) {
    if (auto found = differences.find(key);
        found != differences.end() && tensor.dtype() == DType::F32)
      tape.addGradient(tensor, found->second.drawProbe(tensor, random));
  };
  auto record = [&](Operation *op, ArrayRef<Tensor> operands, ArrayRef<Tensor> results) {
    tape.recordStep(op, operands, results);
    if (std::optional<int64_t> number = findChoiceNumber(op))
      for (auto [index, operand] : llvm::enumerate(operands))
        seed(ofItself.scores, std::pair(*number, index), operand);
  };
  Interpreter interpreter(
      module, {.observe = std::bind_front(&Tape::recordValue, &tape), .onStep = record});
  auto probed = llvm::filter_to_vector(
      calls, [&](const CalibrationData::Call &call) { return call.index < count; });
  for (auto [index, call] : llvm::enumerate(probed)) {
    Tensors outputs = SKERRY_TRY(data.run(interpreter, module, call, [&] { tape = Tape(); }));
    for (auto [position, output] : llvm::enumerate(outputs))
      seed(ofItself.outputs, std::pair(call.entry, position), output);
    tape.walkBack(visit);
    onProbed();
    SKERRY_TRY(data.showProgress("tracing errors", index + 1, probed.size()));
  }
  return Error::success();
}

void Judge::describe(const Verdict &followed, ArrayRef<Verdict> inRuntimes,
                     QuantizeReport &report) const {
  report.sampleCount = data.countSamples();
  report.comparedCount = calls.size();
  report.choiceError = followed.findChoiceError();
  report.error = report.choiceError.value_or(0);
  report.outputs.clear();
  for (const auto &[key, own] : followed.outputs) {
    const Signature &signature = data.entries[key.first].signature;
    QuantizeReport::Output &output =
        report.outputs.emplace_back(signature.key, signature.outputs[key.second].key);
    bool isComparable = !chosenOutputs.contains(key);
    output.holdsLabels = !isComparable && own.isWhole && own.largest == 0;
    output.error = isComparable ? 0 : findErrorOf(own);
    for (const Verdict &verdict : inRuntimes) {
      const Difference &difference = verdict.outputs.at(key);
      if (isComparable)
        output.error = std::max(output.error, findErrorOf(difference));
      if (std::optional<double> agreement = difference.findAgreement();
          agreement || output.holdsLabels)
        output.agreement = std::min(output.agreement.value_or(1), agreement.value_or(0));
    }
    if (output.holdsLabels)
      output.error = 1 - output.agreement.value_or(1);
    else
      report.error = std::max(report.error, output.error);
  }
}

} // namespace skerry::quantize
