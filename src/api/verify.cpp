// Loads two models, and chooses the calls on which they are compared.
#include "api/verify.h"

#include "api/comparison.h"
#include "api/default_tolerance.h"
#include "api/model_file.h"
#include "api/seeded_inputs.h"
#include "backends/tensorflow/export/serving_graph.h"
#include "dialects/tf_type/constants.h"
#include "eval/sample_order.h"
#include "support/text.h"

#include "llvm/ADT/StringExtras.h"

#include <set>

namespace skerry {

namespace {

using Failure = Comparison::Failure;

constexpr size_t kSeededRuns = 2;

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

/// Makes the calls of one comparison. Each method stops at a failure that ends it.
class Caller {
public:
  Caller(Comparison &comparison, const ModelRunner &reference)
      : comparison(comparison), reference(reference),
        words(collectWords(reference.model.getModule())) {}

  Error callAll(ArrayRef<size_t> signatures, const Checks &checks) {
    SampleSource source =
        checks.data.empty() ? checks.samples : samplesAt(checks.data, checks.pictures);
    OrderedSamples samples;
    std::vector<size_t> unsampled;
    for (size_t signature : signatures)
      if (!source || !SKERRY_TRY(samples.add(SKERRY_TRY(source(comparison.describe(signature))))))
        unsampled.push_back(signature);
    SKERRY_TRY(callOnSamples(signatures, samples));
    for (size_t signature : unsampled)
      if (!failure)
        SKERRY_TRY(callSeeded(signature));
    // An earlier signature may read what a later one has written.
    if (signatures.size() > 1)
      for (const Call &call : firstSeeded)
        if (goesOn(call.signature))
          SKERRY_TRY(offer(call));
    return Error::success();
  }

  std::optional<Failure> failure;
  std::string lastCall;

private:
  bool goesOn(size_t signature) const { return !failure && !comparison.hasFailed(signature); }

  Error make(const Call &call) {
    lastCall = call.name;
    failure = SKERRY_TRY(comparison.compare(call));
    return Error::success();
  }

  /// Makes a call that the reference is free to refuse, and returns whether it took it.
  Expected<bool> offer(const Call &call) {
    SKERRY_TRY(make(call));
    if (!failure || failure->runner != &reference)
      return true;
    bool dependsOnInputs = failure->cause == RunFailure::Refusal ||
                           failure->cause == RunFailure::Crash ||
                           (failure->cause == RunFailure::Timeout && call.isTiny);
    if (!dependsOnInputs)
      return true;
    if (!firstRefusal)
      firstRefusal = failure;
    failure.reset();
    return false;
  }

  Error callOnSamples(ArrayRef<size_t> signatures, OrderedSamples &samples) {
    while (llvm::any_of(signatures, [&](size_t signature) { return goesOn(signature); })) {
      std::optional<OrderedSamples::Item> item = SKERRY_TRY(samples.next());
      if (!item)
        break;
      Call call{signatures[item->stream], item->sample, formatted("sample {0}", item->index)};
      if (!goesOn(call.signature))
        continue;
      SKERRY_TRY(make(call));
      // A model whose state has run out, such as a full cache, starts afresh.
      if (failure && failure->runner == &reference && failure->cause == RunFailure::Refusal)
        SKERRY_TRY(make(call));
    }
    return Error::success();
  }

  Expected<Call> draw(size_t signature, const Seeding &seeding) {
    Call call{signature, {}, "seeded inputs"};
    for (const Port &port : comparison.describe(signature).inputs)
      call.inputs.push_back(SKERRY_TRY(seeding.draw(port, words, ++seed)));
    constexpr size_t kMostNamed = 8;
    for (const Tensor &input : ArrayRef(call.inputs).take_front(kMostNamed))
      call.name += " " + formatShape(input.shape());
    if (call.inputs.size() > kMostNamed)
      call.name += " ...";
    return call;
  }

  Error callSeeded(size_t signature) {
    seed = 0;
    firstRefusal.reset();
    std::vector<Seeding> taken;
    std::set<std::vector<Shape>> seen;
    for (const Seeding &seeding : Seeding::all()) {
      if (taken.size() == kSeededRuns || !goesOn(signature))
        break;
      Call call = SKERRY_TRY(draw(signature, seeding));
      seen.insert(listShapes(call));
      if (!SKERRY_TRY(offer(call)))
        continue;
      if (taken.empty())
        firstSeeded.push_back(call);
      taken.push_back(seeding);
    }
    if (taken.empty()) {
      failure = firstRefusal;
      failure->text +=
          "\nIf it is the seeded inputs that the model refuses, give real ones with --data.";
      lastCall = "seeded inputs";
      return Error::success();
    }
    for (const Seeding &seeding : taken.front().withSmallestSizes()) {
      Call call = SKERRY_TRY(draw(signature, seeding));
      call.isTiny = true;
      if (goesOn(signature) && seen.insert(listShapes(call)).second)
        SKERRY_TRY(offer(call));
    }
    return Error::success();
  }

  static std::vector<Shape> listShapes(const Call &call) {
    std::vector<Shape> shapes;
    for (const Tensor &input : call.inputs)
      shapes.emplace_back(input.shape());
    return shapes;
  }

  Comparison &comparison;
  const ModelRunner &reference;
  SmallVector<StringRef> words;
  uint64_t seed = 0;
  std::optional<Failure> firstRefusal; // of the signature that is being seeded
  std::vector<Call> firstSeeded;       // for each signature
};

/// A GraphDef does not say what its ports are, so they are those of `signature`.
Selection selectPorts(const Signature &signature,
                      const std::map<std::string, std::string> &renamed) {
  auto tensorOf = [&](const Port &port) {
    auto found = renamed.find(port.key);
    return found == renamed.end() ? port.key : found->second;
  };
  Selection selection;
  for (const Port &port : signature.inputs)
    selection.inputs.push_back({tensorOf(port), port.shape});
  for (const Port &port : signature.outputs)
    selection.outputs.push_back(tensorOf(port));
  return selection;
}

/// The part of the candidate that corresponds to `reference`.
Expected<std::unique_ptr<LoadedModel>> loadCandidate(const VerifyOptions &options,
                                                     const LoadedModel &reference) {
  if (ModelFormat format = guessFormat(options.candidate); format != ModelFormat::GraphDef) {
    bool needsAll = !options.selection.signatures.empty() || reference.signatures.size() > 1;
    return LoadedModel::load(options.candidate,
                             {.allSignatures = format == ModelFormat::SavedModel && needsAll});
  }
  const Signature &signature = reference.signatures.front();
  std::vector<std::string> keys;
  for (const Port &port : llvm::concat<const Port>(signature.inputs, signature.outputs)) {
    keys.push_back(port.key);
    llvm::append_range(keys, port.otherKeys);
  }
  // A graph that skerry wrote has other names for the keys that TensorFlow does not accept.
  if (std::map<std::string, std::string> renamed = findRenamedPorts(keys); !renamed.empty())
    if (auto model = llvm::expectedToOptional(
            LoadedModel::load(options.candidate, selectPorts(signature, renamed))))
      return std::move(*model);
  return LoadedModel::load(options.candidate, selectPorts(signature, {}));
}

Expected<std::vector<size_t>> pairSignatures(const VerifyOptions &options,
                                             const LoadedModel &reference,
                                             const LoadedModel &candidate, Comparison &comparison) {
  const std::vector<std::string> &chosen = options.selection.signatures;
  bool isAlone = reference.signatures.size() == 1 && candidate.signatures.size() == 1;
  std::vector<size_t> pairs;
  for (auto [index, signature] : llvm::enumerate(reference.signatures)) {
    if (reference.isTflite && !chosen.empty() && !llvm::is_contained(chosen, signature.key))
      continue;
    size_t counterpart = isAlone ? 0 : SKERRY_TRY(candidate.findSignature(signature.key));
    pairs.push_back(SKERRY_TRY(comparison.addSignature(index, counterpart)));
  }
  if (pairs.empty())
    return fail("{0}: it has no signature {1}\nLeave out --signature to compare all.",
                options.reference, quoteAll(chosen));
  return pairs;
}

Expected<VerifyReport> compare(const VerifyOptions &options, ModelRunner &reference,
                               ModelRunner &candidate) {
  Tolerance tolerance = findDefaultTolerance(reference.model.getModule(),
                                             candidate.model.getModule(), options.wasQuantized);
  if (options.checks.tolerance)
    tolerance = {*options.checks.tolerance, tolerance.isLossy};
  std::vector<std::string> notes;
  while (true) { // once more for each runtime that a model has to give up
    Comparison comparison(reference, candidate, tolerance, options.checks.timeLimit);
    Caller caller(comparison, reference);
    SKERRY_TRY(caller.callAll(
        SKERRY_TRY(pairSignatures(options, reference.model, candidate.model, comparison)),
        options.checks));
    const std::optional<Failure> &failure = caller.failure;
    bool isOfReference = failure && failure->runner == &reference;
    if (isOfReference && failure->runtime == Runtime::Evaluator)
      return llvm::createStringError(failure->text);
    if (failure && (failure->cause == RunFailure::LacksKernel ||
                    (failure->cause == RunFailure::DoesNotLoad && isOfReference &&
                     options.excusesReference))) {
      failure->runner->giveUp(failure->runtime);
      notes.push_back(StringRef(failure->text).split('\n').first.str());
      continue;
    }

    VerifyReport report = comparison.conclude(/*explains=*/!failure);
    llvm::append_range(report.notes, notes);
    if (failure) {
      report.failure = failure->text;
      report.failedOn = caller.lastCall;
      report.isTimeout = failure->cause == RunFailure::Timeout;
      llvm::erase_if(report.outputs, std::mem_fn(&OutputError::passes)); // on fewer calls than due
    }
    return report;
  }
}

} // namespace

Expected<VerifyReport> verify(const VerifyOptions &options) {
  std::unique_ptr<LoadedModel> reference =
      SKERRY_TRY(LoadedModel::load(options.reference, options.selection));
  std::unique_ptr<LoadedModel> candidate = SKERRY_TRY(loadCandidate(options, *reference));
  reference->isCancelled = candidate->isCancelled = options.checks.isCancelled;

  bool hasLiteRt = LiteRt::isAvailable();
  bool isCut = !options.selection.inputs.empty() || !options.selection.outputs.empty();
  ModelRunner first(*reference, hasLiteRt && reference->isTflite && !isCut);
  ModelRunner second(*candidate, hasLiteRt && candidate->isTflite);
  return compare(options, first, second);
}

} // namespace skerry
