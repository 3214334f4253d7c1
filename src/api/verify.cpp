#include "api/verify.h"

#include "api/first_difference.h"
#include "api/loaded_model.h"
#include "api/model_file.h"
#include "api/seeded_inputs.h"
#include "dialects/tf_type/constants.h"
#include "dialects/tfl/ops.h"
#include "support/text.h"

#include "llvm/ADT/ScopeExit.h"

namespace skerry {

namespace {

constexpr double kExactTolerance = 1e-3, kLossyTolerance = 0.25;
constexpr size_t kSeededRuns = 2;

bool isLossy(ModuleOp module) {
  return module.walk([](tfl::DequantizeOp) { return WalkResult::interrupt(); }).wasInterrupted() ||
         module
             .walk([](Operation *op) {
               bool hasScale = llvm::any_of(op->getResultTypes(), [](Type type) {
                 return isQuantized(toDType(type).value_or(DType::F32));
               });
               return hasScale ? WalkResult::interrupt() : WalkResult::advance();
             })
             .wasInterrupted();
}

/// Strings that the model may know, such as its tables' keys, and one that it does not.
SmallVector<StringRef> collectWords(ModuleOp module) {
  SmallVector<StringRef> words = {"skerry"};
  module.walk([&](Operation *op) {
    for (Value result : op->getResults())
      if (std::optional<Tensor> constant =
              toDType(result.getType()) == DType::String ? findConstant(result) : std::nullopt)
        llvm::append_range(words, constant->values<StringRef>().take_front(100));
  });
  return words;
}

/// For each of `ports`, the position of its counterpart among `others`: by name, or else by order.
Expected<SmallVector<size_t>> pairPorts(ArrayRef<Port> ports, ArrayRef<Port> others,
                                        StringRef noun) {
  for (auto name : {&Port::key, &Port::tensorName}) {
    SmallVector<std::string> names(llvm::map_range(others, std::mem_fn(name)));
    std::optional<SmallVector<size_t>> positions =
        llvm::expectedToOptional(matchNames(ports, names));
    if (positions && DenseSet<size_t>(llvm::from_range, *positions).size() == ports.size())
      return *positions;
  }
  if (ports.size() != others.size())
    return fail(
        "the models have {0} and {1}, whose names do not pair up\nChoose the same ones with --{2}.",
        countOf(ports.size(), noun), countOf(others.size(), noun), noun);
  return llvm::to_vector(llvm::seq(ports.size()));
}

/// One of the two models, with real numbers at its ports even where it stores them quantized.
struct Side {
  FuncOp function() const { return model.functions[index]; }
  const Signature &signature() const { return model.signatures[index]; }
  Value output(size_t position) const {
    return function().back().getTerminator()->getOperand(position);
  }

  Expected<Tensors> run(ArrayRef<Tensor> inputs) const {
    Tensors arguments;
    for (auto [input, argument, port] :
         llvm::zip(inputs, getFedArguments(function()), signature().inputs))
      arguments.push_back(
          SKERRY_TRY(at("a sample", port.conform(SKERRY_TRY(encode(argument, input))))));
    Tensors results = SKERRY_TRY(model.run(index, arguments));
    for (auto [position, result] : llvm::enumerate(results))
      result = SKERRY_TRY(decode(output(position), result));
    return results;
  }

  LoadedModel &model;
  size_t index;
};

/// Compares one signature of two models.
class Comparison {
public:
  Comparison(Side reference, Side candidate, Tolerance tolerance, VerifyReport &report)
      : reference(reference), candidate(candidate), tolerance(tolerance), report(report),
        firstOutput(report.outputs.size()) {}

  Error run(const Checks &checks) {
    inputOrder =
        SKERRY_TRY(pairPorts(candidate.signature().inputs, reference.signature().inputs, "input"));
    outputOrder = SKERRY_TRY(
        pairPorts(reference.signature().outputs, candidate.signature().outputs, "output"));
    for (const Port &port : reference.signature().outputs)
      report.outputs.push_back({reference.signature().key, port.key});
    reset();
    SampleSource source = checks.data.empty() ? checks.samples : samplesAt(checks.data);
    return source ? runSamples(source) : runSeeded();
  }

private:
  void reset() const {
    reference.model.reset();
    candidate.model.reset();
  }

  /// The reference's inputs, with any sizes that only the candidate fixes.
  std::vector<Port> describeInputs() const {
    std::vector<Port> inputs = reference.signature().inputs;
    for (auto [own, position] : llvm::zip(candidate.signature().inputs, inputOrder)) {
      std::optional<Shape> &shape = inputs[position].shape;
      if (!shape || !own.shape)
        shape = shape ? shape : own.shape;
      else
        for (auto [size, fixed] : llvm::zip(*shape, *own.shape))
          size = size == kOpenDim ? fixed : size;
    }
    return inputs;
  }

  Error runSamples(const SampleSource &source) {
    Signature signature{reference.signature().key, describeInputs(), reference.signature().outputs};
    SampleStream stream = SKERRY_TRY(source(signature));
    for (size_t count = 1;; ++count) {
      std::optional<Sample> inputs = SKERRY_TRY(stream.next());
      if (!inputs)
        return count > 1 ? Error::success() : runSeeded();
      if (SKERRY_TRY(compare(*inputs, SKERRY_TRY(reference.run(*inputs)))))
        continue;
      stream = SKERRY_TRY(source(signature));
      return explain(
          formatted("sample {0}", count - 1), count, [&](size_t turn) -> Expected<Tensors> {
            return turn + 1 == count ? *inputs : SKERRY_TRY(stream.next()).value_or(*inputs);
          });
    }
  }

  Error runSeeded() {
    std::vector<Port> ports = describeInputs();
    SmallVector<StringRef> words = collectWords(reference.model.getModule());
    std::vector<Tensors> history; // since the last reset
    std::string firstRefusal;
    size_t runs = 0, seed = 0;
    for (const Seeding &seeding : Seeding::all()) {
      Tensors inputs;
      for (const Port &port : ports)
        inputs.push_back(SKERRY_TRY(seeding.draw(port, words, ++seed)));
      Expected<Tensors> expected = reference.run(inputs);
      if (!expected) {
        std::string message = toString(expected.takeError());
        firstRefusal = firstRefusal.empty() ? message : firstRefusal;
        reset();
        history.clear();
        continue;
      }
      history.push_back(inputs);
      if (!SKERRY_TRY(compare(inputs, *expected))) {
        auto shapes =
            llvm::map_range(inputs, [](const Tensor &input) { return formatShape(input.shape()); });
        return explain("seeded inputs " + llvm::join(shapes, " "), history.size(),
                       [&](size_t turn) -> Expected<Tensors> { return history[turn]; });
      }
      if (++runs == kSeededRuns)
        break;
    }
    if (runs > 0)
      return Error::success();
    return fail(
        "{0}\nIf it is the seeded inputs that the model refuses, give real ones with --data.",
        firstRefusal);
  }

  Expected<Tensors> runCandidate(ArrayRef<Tensor> inputs) const {
    Tensors own;
    for (size_t position : inputOrder)
      own.push_back(
          SKERRY_TRY(decode(getFedArguments(reference.function())[position], inputs[position])));
    return candidate.run(own);
  }

  /// Whether the candidate gives `expected`.
  Expected<bool> compare(ArrayRef<Tensor> inputs, ArrayRef<Tensor> expected) {
    ++report.runs;
    Tensors actual = SKERRY_TRY(runCandidate(inputs));
    bool passes = true;
    for (auto [output, right, position] :
         llvm::zip(llvm::drop_begin(report.outputs, firstOutput), expected, outputOrder)) {
      Difference difference = Difference::between(right, actual[position]);
      output.error = std::max(output.error, tolerance.errorOf(difference));
      output.largestDifference = std::max(output.largestDifference, difference.largest);
      output.mismatch = difference.mismatch;
      output.passes = tolerance.allows(difference);
      passes &= output.passes;
    }
    return passes;
  }

  /// Repeats the runs that led to a difference, and keeps all tensors of the last one.
  Error explain(std::string inputsName, size_t turns,
                function_ref<Expected<Tensors>(size_t)> readInputs) {
    if (!report.failedOn.empty())
      return Error::success();
    report.failedOn = std::move(inputsName);
    reset();
    Trace traces[2];
    llvm::scope_exit stopObserving(
        [&] { reference.model.observe = candidate.model.observe = nullptr; });
    for (size_t turn : llvm::seq(turns)) {
      for (auto [model, trace] : llvm::zip(std::array{&reference.model, &candidate.model}, traces))
        if (turn + 1 == turns)
          model->observe = [&trace](Value value, const Tensor &tensor) {
            trace.insert_or_assign(
                value, llvm::expectedToOptional(decode(value, tensor)).value_or(tensor));
          };
      Tensors inputs = SKERRY_TRY(readInputs(turn));
      SKERRY_TRY(reference.run(inputs));
      SKERRY_TRY(runCandidate(inputs));
    }
    SmallVector<Value> wrong;
    for (auto [output, position] :
         llvm::zip(llvm::drop_begin(report.outputs, firstOutput), outputOrder))
      if (!output.passes)
        wrong.push_back(candidate.output(position));
    report.firstDifference = findFirstDifference(traces[0], traces[1], wrong, tolerance);
    return Error::success();
  }

  Side reference, candidate;
  Tolerance tolerance;
  VerifyReport &report;
  size_t firstOutput; // of this signature, in the report
  SmallVector<size_t> inputOrder, outputOrder;
};

/// The part of the candidate that corresponds to `reference`.
Selection selectCounterpart(const VerifyOptions &options, const LoadedModel &reference) {
  if (ModelFormat format = guessFormat(options.candidate); format != ModelFormat::GraphDef)
    return {.allSignatures =
                format == ModelFormat::SavedModel &&
                (!options.selection.signatures.empty() || reference.signatures.size() > 1)};
  auto tensorOf = [&](const Port &port) {
    auto renamed = options.renamedPorts.find(port.key);
    return renamed == options.renamedPorts.end() ? port.key : renamed->second;
  };
  // A GraphDef does not say what its ports are.
  Selection selection;
  for (const Port &port : reference.signatures.front().inputs)
    selection.inputs.push_back({tensorOf(port), port.shape});
  for (const Port &port : reference.signatures.front().outputs)
    selection.outputs.push_back(tensorOf(port));
  return selection;
}

} // namespace

Expected<VerifyReport> verify(const VerifyOptions &options) {
  std::unique_ptr<LoadedModel> reference =
      SKERRY_TRY(LoadedModel::load(options.reference, options.selection));
  std::unique_ptr<LoadedModel> candidate =
      SKERRY_TRY(LoadedModel::load(options.candidate, selectCounterpart(options, *reference)));
  reference->isCancelled = candidate->isCancelled = options.checks.isCancelled;

  bool lossy = isLossy(reference->getModule()) || isLossy(candidate->getModule());
  VerifyReport report{
      .tolerance = options.checks.tolerance.value_or(lossy ? kLossyTolerance : kExactTolerance)};
  for (auto [index, signature] : llvm::enumerate(reference->signatures)) {
    const std::vector<std::string> &chosen = options.selection.signatures;
    if (reference->isTflite && !chosen.empty() && !llvm::is_contained(chosen, signature.key))
      continue;
    bool isAlone = reference->signatures.size() == 1 && candidate->signatures.size() == 1;
    size_t counterpart = isAlone ? 0 : SKERRY_TRY(candidate->findSignature(signature.key));
    SKERRY_TRY(Comparison({*reference, index}, {*candidate, counterpart}, {report.tolerance, lossy},
                          report)
                   .run(options.checks));
  }
  if (report.runs == 0)
    return fail("{0}: it has no signature {1}\nLeave out --signature to compare all.",
                options.reference, quoteAll(options.selection.signatures));
  return report;
}

} // namespace skerry
